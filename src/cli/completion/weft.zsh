#compdef weft
# zsh completion for weft, which itself says what may follow.

local -a lines offers
local program=${(Q)words[1]} result=1
lines=(${(f)"$(${program/#\~\//$HOME/} --complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)"})

if [[ $lines[1] == program ]]; then
    local separator=$words[(i)--]
    shift $separator words
    ((CURRENT -= separator))
    _normal
    return
fi

compset -P 1 '-[^=]#='
offers=(${${${lines[2,-1]//\\/\\\\}//:/\\:}/$'\t'/:})
_describe argument offers -M 'm:{a-zA-Z}={A-Za-z}' && result=0
case $lines[1] in
files) _files && result=0 ;;
folders) _files -/ && result=0 ;;
esac
return result
