// @ts-check
// Fills in the heading, the legend and the table, and starts the chart.

/**
 * @param {number} part
 * @param {number} whole
 */
const percent = (part, whole) => `${(whole === 0 ? 0 : 100 * part / whole).toFixed(1)}%`;

/** @param {Profile} profile */
function showSummary({written, peakBytes}) {
  const {title, cycles, tiles, padding} = written;
  document.title = `${title} · tileproof profile`;
  byId('title').textContent = title;
  byId('subtitle').textContent = [
    `${grouped(tiles)} of ${grouped(written.machineTiles)} tiles`,
    ...written.assumptions.map((name) => `assumes ${name}`),
  ].join(' · ');

  /** @type {(id: string, figure: string, note: string) => void} */
  const show = (id, figure, note) => byId(id).replaceChildren(figure, element('small', note));
  const computing = written.kernels.reduce((sum, total) => sum + (total.name === 'exchange' ? 0 : total.tileCycles), 0);
  show('cycles', grouped(cycles), 'not measured on hardware');
  show('computing', percent(computing, cycles * tiles), 'of their modelled time');
  show('padding', percent(padding.criticalCycles, cycles), `${grouped(padding.criticalCycles)} modelled cycles`);
  show('peak', sizeText(peakBytes), `${percent(peakBytes, written.sramBytes)} of ${sizeText(written.sramBytes)}`);
}

/** @param {Profile} profile */
function showLegend({kinds, kindOf}) {
  const used = kinds.filter((_, kind) => kindOf.includes(kind));
  byId('legend').replaceChildren(
      ...[...used, {name: 'waiting', colour: WAITING}].map(({name, colour}) => element('li', patch(colour), name)),
      element('li', patch(INK, 'swatch line'), 'critical path'));
}

/** @param {Profile} profile */
function showKernels({written, kinds}) {
  /** @type {(name: string, total: Total, colour: string) => HTMLElement} */
  const row = (name, {calls, tileCycles, criticalCycles}, colour) => {
    const share = percent(criticalCycles, written.cycles);
    const bar = patch(colour, 'bar');
    bar.style.width = share;
    const figures = [calls, tileCycles, tileCycles / calls, criticalCycles].map(grouped);
    const cells = [...figures, share, bar].map((cell) => element('td', cell));
    return element('tr', element('td', patch(colour), name), ...cells);
  };
  written.kernels.forEach((total, kind) => {
    byId('kernels').append(row(total.name, total, kinds[kind].colour));
    if (total.name !== 'fill' || written.padding.calls === 0) return;
    const part = row('of which padding', written.padding, COLOURS.padding);
    part.className = 'part';
    byId('kernels').append(part);
  });
}

const shown = new Profile(JSON.parse(byId('data').textContent ?? ''));
showSummary(shown);
showLegend(shown);
showKernels(shown);
control(new Chart(/** @type {HTMLCanvasElement} */ (byId('chart')), shown));
