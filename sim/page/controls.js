// @ts-check
// Zooming, panning and hovering. Text from the model reaches the page through text nodes only, never as markup.

/**
 * What lies under the pointer.
 * @typedef {object} Details
 * @property {string} heading
 * @property {string} colour
 * @property {string} figures
 * @property {string} [statement]
 */

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @param {string} tag
 * @param {...(Node | string)} children
 */
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/**
 * @param {string} colour
 * @param {string} className
 */
function patch(colour, className = 'swatch') {
  const made = element('div');
  made.className = className;
  made.style.background = colour;
  return made;
}

/**
 * @param {Profile} profile
 * @param {number} lane
 * @param {number} time
 * @returns {Details | null}
 */
function laneDetails(profile, lane, time) {
  const event = profile.eventAfter(lane, time);
  if (event === profile.firstEvent[lane + 1]) return null;
  /** @type {(start: number, end: number) => string} */
  const period = (start, end) => `${grouped(end - start)} modelled cycles, from ${grouped(start)} to ${grouped(end)}`;
  const activity = profile.activity[event];
  const tile = profile.tileOf[activity];
  if (profile.start[event] > time) {
    const since = event > profile.firstEvent[lane] ? profile.end[event - 1] : 0;
    return {heading: `waiting on tile ${tile}`, colour: WAITING, figures: period(since, profile.start[event])};
  }
  const {name, colour} = profile.kind(event);
  return {
    heading: `${name} on tile ${tile}${profile.isCritical(event) ? ', on the critical path' : ''}`,
    colour,
    figures: period(profile.start[event], profile.end[event]),
    statement: profile.written.statements[activity],
  };
}

/**
 * @param {Profile} profile
 * @param {number} time
 * @returns {Details}
 */
function sramDetails(profile, time) {
  const level = profile.sramLevelAt(time);
  const mean = profile.sram.total[level] / profile.written.tiles;
  return {
    heading: `live SRAM at modelled cycle ${grouped(time)}`,
    colour: SRAM_MEAN,
    figures: `${grouped(profile.sram.fullest[level])} B on the fullest tile; the mean is ${grouped(mean)} B`,
  };
}

/**
 * @param {Details | null} details
 * @param {number} x  The pointer, in the window.
 * @param {number} y
 */
function showDetails(details, x = 0, y = 0) {
  const box = byId('details');
  box.hidden = details === null;
  if (details === null) return;
  box.replaceChildren(element('strong', patch(details.colour), details.heading), element('p', details.figures));
  if (details.statement) box.append(element('pre', details.statement));
  box.style.left = `${Math.max(8, Math.min(x + 14, document.documentElement.clientWidth - box.offsetWidth - 8))}px`;
  box.style.top = `${y + 26 + box.offsetHeight > innerHeight ? y - box.offsetHeight - 12 : y + 18}px`;
}

/**
 * Draws the chart, and again whenever the user moves it.
 * @param {Chart} chart
 */
function control(chart) {
  const {canvas, profile, time, lanes} = chart;
  /** @type {{x: number, y: number, moved: boolean} | null} */
  let drag = null;

  const redraw = () => {
    showDetails(null);
    chart.draw();
    byId('range').textContent = `Modelled cycles ${grouped(time.from)} to ${grouped(time.at(1))}, ` +
        `tiles ${Math.floor(lanes.from)} to ${Math.min(Math.ceil(lanes.at(1)), lanes.size) - 1}`;
  };

  /** @param {MouseEvent} event */
  const locate = (event) => {
    const box = canvas.getBoundingClientRect();
    const y = event.clientY - box.top;
    const across = (event.clientX - box.left - chart.left) / chart.width;
    const band = [chart.path, chart.tiles, chart.sram].find(({top, height}) => y >= top && y < top + height);
    return {across, down: (y - chart.tiles.top) / chart.tiles.height, band: across >= 0 ? band : undefined};
  };

  /** @param {MouseEvent} event */
  const detailsAt = (event) => {
    const {across, down, band} = locate(event);
    if (band === undefined) return null;
    if (band === chart.sram) return sramDetails(profile, time.at(across));
    const lane = band === chart.path ? profile.criticalLane : Math.floor(lanes.at(down));
    return laneDetails(profile, lane, time.at(across));
  };

  /** @param {number} cycle */
  const goToCriticalStep = (cycle) => {
    const event = profile.eventAfter(profile.criticalLane, cycle);
    if (event === profile.firstEvent[profile.criticalLane + 1]) return;
    const length = profile.end[event] - profile.start[event];
    time.show(profile.start[event] + length / 2, 0.5, Math.max(3 * length, 8000));
    lanes.show(profile.tileOf[profile.activity[event]] + 0.5, 0.5, 15);
    redraw();
  };

  canvas.addEventListener('wheel', (event) => {
    event.preventDefault();
    const {across, down} = locate(event);
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 32;
    // With Shift held, some browsers report a vertical turn as a horizontal one.
    if (event.shiftKey || across < 0) lanes.zoom(2 ** (-unit * (event.deltaY || event.deltaX) / 240), down);
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) time.pan(unit * event.deltaX / chart.width);
    else time.zoom(2 ** (-unit * event.deltaY / 240), across);
    redraw();
  }, {passive: false});

  canvas.addEventListener('pointerdown', (event) => {
    if (event.button !== 0) return;
    drag = {x: event.clientX, y: event.clientY, moved: false};
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener('pointermove', (event) => {
    if (drag === null) return showDetails(detailsAt(event), event.clientX, event.clientY);
    if (!drag.moved && Math.hypot(event.clientX - drag.x, event.clientY - drag.y) < 3) return;
    time.pan((drag.x - event.clientX) / chart.width);
    lanes.pan((drag.y - event.clientY) / chart.tiles.height);
    drag = {x: event.clientX, y: event.clientY, moved: true};
    canvas.classList.add('dragging');
    redraw();
  });
  const release = () => {
    drag = null;
    canvas.classList.remove('dragging');
  };
  canvas.addEventListener('pointerup', (event) => {
    const {across, band} = locate(event);
    if (drag !== null && !drag.moved && band === chart.path) goToCriticalStep(time.at(across));
    release();
  });
  canvas.addEventListener('pointercancel', release);
  canvas.addEventListener('pointerleave', () => showDetails(null));

  /** @type {{keys: string[], button?: string, act: () => void}[]} */
  const commands = [
    {keys: ['+', '='], button: 'time-in', act: () => time.zoom(2)},
    {keys: ['-'], button: 'time-out', act: () => time.zoom(0.5)},
    {keys: [']'], button: 'tiles-in', act: () => lanes.zoom(2)},
    {keys: ['['], button: 'tiles-out', act: () => lanes.zoom(0.5)},
    {keys: ['0'], button: 'reset', act: () => [time, lanes].forEach((extent) => extent.show(0, 0, extent.size))},
    {keys: ['ArrowLeft'], act: () => time.pan(-0.2)},
    {keys: ['ArrowRight'], act: () => time.pan(0.2)},
    {keys: ['ArrowUp'], act: () => lanes.pan(-0.2)},
    {keys: ['ArrowDown'], act: () => lanes.pan(0.2)},
  ];
  for (const {keys, button, act} of commands) {
    /** @param {Event} event */
    const run = (event) => {
      event.preventDefault();
      act();
      redraw();
    };
    if (button) byId(button).addEventListener('click', run);
    canvas.addEventListener('keydown', (event) => {
      if (keys.includes(event.key) && !event.ctrlKey && !event.metaKey) run(event);
    });
  }
  addEventListener('resize', redraw);
  redraw();
}
