// Fills in the page.

function followTheme() {
  const setDark = (isDark) => {
    document.documentElement.classList.toggle('dark', isDark);
    dispatchEvent(new Event('themechange'));
  };
  const preference = matchMedia('screen and (prefers-color-scheme: dark)');
  preference.onchange = () => setDark(preference.matches);
  find('#theme').onclick = () => setDark(!document.documentElement.classList.contains('dark'));
  setDark(preference.matches);
}

function openSection(id) {
  const section = document.getElementById(id);
  section.hidden = false;
  find('#links').append(Object.assign(element('a', section.querySelector('h2').textContent), { href: '#' + id }));
  return section;
}

function busyPercent(devices) {
  const sum = (key) => devices.reduce((total, device) => total + Number(device[key]), 0);
  return (100 * sum('busy_ns')) / (sum('busy_ns') + sum('idle_ns')) || 0;
}

function showHeader() {
  const { command, source, host, hostCount, sourceCount, processCount, rankCount } = results;
  const title = command.split(' ')[0].split('/').at(-1) || source || 'Empty trace';
  document.title = `${title} \u00b7 weft report`;
  find('#title').textContent = title;
  const files = sourceCount > 1 ? counted(sourceCount, 'file') : source;
  const where = [hostCount > 1 ? counted(hostCount, 'host') : host, files !== title && files].filter((part) => part);
  const line = command.includes(' ') ? Object.assign(element('code', command), { title: command }) : '';
  find('#subtitle').append(line, where.join(' \u00b7 '));

  const devices = resultTable('devices');
  const figures = {
    'Run time': results.eventCount && rounded.duration(results.runTime),
    Events: grouped(results.eventCount),
    [rankCount === processCount ? 'Ranks' : 'Processes']: processCount > 1 && grouped(processCount),
    'Device busy': devices && !devices.omitted && rounded.percent(busyPercent(rowsOf(devices))),
  };
  find('#figures').append(...Object.entries(figures).filter(([, value]) => value).map((figure) => term(...figure)));
  find('#warnings ul').append(...results.warnings.map((text) => element('li', text)));
  find('#warnings').hidden = !results.warnings.length;
}

function findingOf({ title, cost, evidence, advice, start, end }, showSpan) {
  const percent = Math.min((100 * cost) / results.runTime || 0, 100);
  const meter = element('div.meter', styled(element('div'), { width: `${percent}%` }));
  const link = end && button('button.link', 'Show on the timeline', () => showSpan(Number(start), Number(end)));
  return element('li.finding',
    element('div.cost', element('strong', rounded.duration(cost)), `${percent.toFixed(0)}% of the run`, meter),
    element('div', element('h3', title), element('ul', ...evidence.map((sentence) => element('li', sentence)))),
    element('div.advice', element('strong', 'What to try: '), advice, link));
}

function showFindings(showSpan) {
  const healthy = element('li.healthy', element('strong', 'No findings. '),
    `None of the losses that weft looks for costs ${results.threshold}% of the run.`);
  const items = results.findings.map((finding) => findingOf(finding, showSpan));
  openSection('findings').querySelector('ol').append(...(items.length ? items : [healthy]));
}

const IDLE_COLOURS = {
  host_late_ns: '#f0b354',
  sync_ns: '#e98a5f',
  copy_ns: '#7ccfa7',
  other_rank_ns: '#e8739b',
  setup_ns: '#b297e3',
  launch_delay_ns: '#d8cf7a',
  unknown_ns: '#aeb2ba',
};

function stackOf(device, parts) {
  const pieces = parts.filter(({ key }) => device[key]).map(({ key, heading, colour }) => {
    const percent = (100 * device[key]) / (Number(device.busy_ns) + Number(device.idle_ns));
    const piece = styled(element('div'), { background: colour, flexGrow: percent });
    return tooltip.attach(piece, heading, { Time: bothWays(device[key]), Share: rounded.percent(percent) });
  });
  return element('div.stack', ...pieces);
}

function showDevices(table) {
  const idle = resultTable('idle') ?? { columns: [{}], cells: [] };
  const causes = new Map(rowsOf(idle).map((row) => [row.name, row]));
  const devices = rowsOf(table).map((device) => ({ ...causes.get(device.name), ...device }));
  const partOf = ({ key, heading }) => ({ key, heading: `Idle: ${heading.toLowerCase()}`, colour: IDLE_COLOURS[key] });
  const parts = [{ key: 'busy_ns', heading: 'Busy', colour: '#5b8def' }, ...idle.columns.slice(1).map(partOf)]
    .filter(({ key }) => devices.some((device) => device[key]));
  openSection('devices');
  find('#devices .legend').append(...parts.map(({ heading, colour }) => element('li', swatch(colour), heading)));
  for (const device of devices) {
    const busy = element('span', `${rounded.percent(busyPercent([device]))} busy`);
    find('#devices .usage').append(element('span', device.name), stackOf(device, parts), busy);
  }
}

function showDetails() {
  const tables = results.tables.filter(({ key }) => key !== 'messages');
  const cards = tables.map((table) => element('div.card', element('h3', table.title), tableOf(table)));
  if (cards.length) openSection('details').querySelector('.tables').append(...cards);
}

function showTrace() {
  const data = loadTimeline();
  const showSpan = (...span) => timeline.showSpan(...span);
  const profile = results.profile.length ? new Profile(showSpan) : null;
  showFindings(showSpan);
  openSection('timeline');
  const timeline = new Timeline(data, (name) => profile?.reveal(name));
  if (resultTable('devices')) showDevices(resultTable('devices'));
  if (profile) openSection('profile');
  if (results.matrix) {
    openSection('messages').querySelector('.rows').append(tableOf(resultTable('messages')));
    new Matrix(results.matrix);
  }
  showDetails();
  find('footer').textContent = `Made by weft report. Times count from the first event, at timestamp ${data.origin}.`;
}

followTheme();
showHeader();
if (results.eventCount) showTrace();
else find('#empty').hidden = false;
