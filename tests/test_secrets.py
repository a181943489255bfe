"""Traces can be shared: passwords and tokens stay out of them."""

import json
from pathlib import Path

from support import ROCTX, build, scalar, trace

SECRETS = [
    ["--api-key", "hunter2"],
    ["--token=hunter2"],
    ["--hf_token", "hunter2 and more"],
    ["--DB-Password=x hunter2"],
    ["HF_TOKEN=hunter2"],
    ["postgres://me:hunter2@localhost/db"],
    ["serve --port 1 --api-key 'x hunter2' --fast"],
    ["-H", "Authorization: Bearer hunter2"],
    ["-H", "Authorization:Bearer hunter2", "-H", "Authorization: Token hunter2", "-H", "X-Mine: Bearer hunter2"],
    ["OTEL_HEADERS=Authorization=Basic hunter2"],
    ['{"api_key": "hunter2"}', '{"password" : "a\\" hunter2"}', "{'api_key': 'hunter2'}"],
    ['run "{\\"token\\":\\"hunter2\\"}"'],
    ["-c", "api_key = 'hunter2'; login(token= 'hunter2')"],
    ["serve --api-key \\\n  hunter2 '--token' 'hunter2'"],
    ["--licenseKey", "hunter2"],
    ["https://localhost/model?X-Amz-Signature=hunter2"],
    ["-u", "me:hunter2", "--user", "me@example.org:x hunter2", "--proxy-user", "7:hunter2", "-U", "me:hunter2"],
    ["-ume:hunter2", "--user=me:x hunter2", "-sSu", "hunter2:"],
    ["curl -u me:hunter2 -u 'me:x hunter2' --user me:'x hunter2' --user='me:x hunter2' '-u' 'me:hunter2'"],
    ["-u", "https://me:hunter2@localhost", "-u", "--token=a:b hunter2"],
]
HARMLESS = ["--max-tokens", "128", "--key-file", "a.pem", "--monkey", "business", "http://localhost/a@b"]
HARMLESS += ["if key == 1: print(token)", "TOKEN= ./serve a\\ b", "-m", "Basic run"]
HARMLESS += ["-u", "train.py", "-u", "runs/12:30/train.py", "-u", "1000:1000", "--user=0:0", "-gpu", "cuda:0"]
HARMLESS += ["docker run -u $(id -u):$(id -g) image:latest", "-u", "http://localhost", "--user-agent", "a:b", "-u"]


def test_secrets_stay_out_of_the_trace():
    command = [build("recorder.c", *ROCTX), "plain", "1", *(word for words in SECRETS for word in words), *HARMLESS]
    environment = {"MY_SECRET": "hunter2", "OMP_NUM_THREADS": "3"}
    options = ["--marker-trace", "-f", "rocpd", "csv", "json", "pftrace", "otf2"]
    trace(*command, env=environment, options=options)
    assert [path for path in Path().rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()] == []
    assert scalar("SELECT command FROM processes").endswith(" ".join(HARMLESS))
    assert json.loads(scalar("SELECT environment FROM rocpd_info_process"))["OMP_NUM_THREADS"] == "3"

    trace(*command, env=environment, options=["--marker-trace", "--store-environment"])
    assert scalar("SELECT command FROM processes") == " ".join(map(str, command))
    assert json.loads(scalar("SELECT environment FROM rocpd_info_process"))["MY_SECRET"] == "hunter2"
