// The page's data, and how its numbers, names and colours are shown.
// An integer that a double cannot hold comes as a string: Number() is for drawing it, BigInt() for showing it exactly.

const readData = (id) => JSON.parse(document.getElementById(id).textContent);
const results = readData('results-data');

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const grouped = (integer) => BigInt(integer).toLocaleString('en-US');
const counted = (count, one, many = one + 's') => `${grouped(count)} ${count === 1 ? one : many}`;

const TIME_UNITS = ['ns', '\u00b5s', 'ms', 's'];
const BYTE_UNITS = ['B', 'kB', 'MB', 'GB', 'TB', 'PB'];

function threeDigits(value, units) {
  let unit = 0;
  for (value = Number(value); value >= 999.5 && unit < units.length - 1; unit++) value /= 1000;
  const decimals = unit === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return `${value.toFixed(decimals)} ${units[unit]}`;
}

// With as many decimals as it takes to tell apart moments that are `step` apart.
function moment(ns, step) {
  const unit = clamp(Math.floor(Math.log10(Math.max(ns, step)) / 3), 0, TIME_UNITS.length - 1);
  const decimals = clamp(3 * unit - Math.floor(Math.log10(step)), 0, 3 * unit);
  return ns ? `${(ns / 1000 ** unit).toFixed(decimals)} ${TIME_UNITS[unit]}` : '0';
}

const rounded = {
  text: (text) => text,
  id: String,
  count: grouped,
  duration: (ns) => threeDigits(ns, TIME_UNITS),
  moment: (ns) => moment(Number(ns), Math.max(ns / 1e4, 1)),
  bytes: (bytes) => threeDigits(bytes, BYTE_UNITS),
  rate: (bytes) => threeDigits(bytes, BYTE_UNITS) + '/s',
  percent: (percent) => percent.toFixed(1) + '%',
};

const exactNs = (ns) => `${grouped(ns)} ns`;
const exact = { ...rounded, duration: exactNs, moment: exactNs, bytes: (bytes) => counted(bytes, 'byte') };
const bothWays = (ns) => (ns < 1000 ? exactNs(ns) : `${rounded.duration(ns)}  (${exactNs(ns)})`);

// Of a C++ function's name, what tells most in little room: no result, scopes or parameters.
const bareFunction = (name) =>
  name.replace(/^void |(\b\w+|\(anonymous namespace\))::/g, '').replace(/\([^()]*\)( \[clone .*\])?$/, '') || name;

function shortName({ name, domain }) {
  const { key } = results.domains[domain];
  if (key === 'KERNEL_DISPATCH') return bareFunction(name);
  return key === 'MEMORY_COPY' ? name.replace(/^MEMORY_COPY_/, '') : name;
}

// A kind of event has a hue, and its names have shades of it.
const PAINTS = {
  KERNEL_DISPATCH: { hue: 220, spread: 40, saturation: 80 },
  MEMORY_COPY: { hue: 112, spread: 24, saturation: 44 },
  MARKER_API: { hue: 178, spread: 44, saturation: 38 },
  OMPT: { hue: 264, spread: 44, saturation: 56, lightness: 75 },
  MPI_API: { hue: 6, spread: 40, saturation: 78 },
  RCCL_API: { hue: 320, spread: 16, saturation: 56 },
  MEMORY_ALLOCATION: { hue: 76, spread: 12, saturation: 46 },
  HSA_API: { hue: 50, spread: 12, saturation: 44, lightness: 62 },
  OTHER_API: { hue: 30, spread: 40, saturation: 24 },
};
const PAINT_OF_CALLS = { hue: 38, spread: 22, saturation: 82 };
const PAINT_OF_WAITS = { hue: 230, spread: 0, saturation: 8, lightness: 78, title: 'OpenMP waits' };
const PAINT_OF_COLLECTIVES = { hue: 340, spread: 16, saturation: 72, title: 'Collective kernels' };

function paintOf({ name, domain }) {
  const { key, title } = results.domains[domain];
  if (key === 'OMPT' && /^omp_(sync_region|mutex)/.test(name)) return PAINT_OF_WAITS;
  if (key === 'KERNEL_DISPATCH' && /^(void )?(n|r|ms)ccl/.test(name)) return PAINT_OF_COLLECTIVES;
  return { ...(PAINTS[key] ?? PAINT_OF_CALLS), title };
}

const shadeOf = ({ hue, spread, saturation, lightness = 68 }, turn = 0, shade = 0) =>
  `hsl(${hue + turn * spread} ${saturation}% ${lightness + shade * 12}%)`;

function colourOf({ name, domain }) {
  let hash = 0;
  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x9e3779b1) ^ (hash >>> 15);
  return shadeOf(paintOf({ name, domain }), (hash >>> 24) / 255 - 0.5, ((hash >>> 16) & 255) / 255 - 0.5);
}

const themeColour = (name) => getComputedStyle(document.documentElement).getPropertyValue('--' + name);
