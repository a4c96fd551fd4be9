// @ts-check
// Reads what profile.cpp wrote. The scripts of this folder share one scope, in the order data, chart, controls, page.
'use strict';

/**
 * @typedef {object} Total
 * @property {string} name
 * @property {number} calls
 * @property {number} tileCycles
 * @property {number} criticalCycles
 */

/**
 * @typedef {object} Written
 * @property {string} title
 * @property {string[]} assumptions
 * @property {number} cycles
 * @property {number} tiles  Up to the last that has a buffer.
 * @property {number} machineTiles
 * @property {number} sramBytes  Of one tile.
 * @property {number} events  In all lanes.
 * @property {Total[]} kernels
 * @property {Total} padding  The fills that cover padding.
 * @property {string[]} statements  One for each activity: a tile's part in a step.
 * @property {string} numbers  The kind and tile of each activity; then each lane, as a count and the activity, gap and
 *     length of each event; then the SRAM levels, as a count and three numbers each.
 */

/** @typedef {{name: string, colour: string}} Kind */
/** @typedef {{start: Float64Array, fullest: Float64Array, total: Float64Array}} SramLevels */

/** @type {Record<string, string>} */
const COLOURS = {
  gemm: '#3f7fd6', exchange: '#f2b84b', reduce: '#27a58c', gelu: '#9466d3', fill: '#e58fb1', padding: '#e0344b',
  copy: '#7f8fa6', pack: '#a9744f', cast: '#4fbfdc', add: '#84b84c', mul: '#4d8a3c',
  bias_gelu: '#5e3a9e', layernorm: '#e07f3e', softmax: '#c85fb4', sub: '#a8cf7a', div: '#2f6128',
  block_softmax: '#9c3f8b', merge: '#c9a27e', reduce_pack: '#17705f',
};

/**
 * For the nth kind that has no colour above. Each channel steps through the middle tones at its own pace.
 * @param {number} n
 */
const spareColour = (n) =>
  '#' + [128 + 97 * n, 114 + 59 * n, 10 + 131 * n].map((tone) => (48 + tone % 160).toString(16)).join('');

/**
 * Each call gives the next number: base64 digits, lowest five bits first, whose sixth bit says that more follow.
 * @param {string} text
 * @returns {() => number}
 */
function numberReader(text) {
  const alphabet = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/';
  const values = Uint8Array.from({length: 128}, (_, code) => alphabet.indexOf(String.fromCharCode(code)) & 63);
  let at = 0;
  return () => {
    let number = 0;
    for (let weight = 1; at < text.length; weight *= 32) {
      const digit = values[text.charCodeAt(at++)];
      number += (digit & 31) * weight;
      if (digit < 32) break;
    }
    return number;
  };
}

/**
 * The first index in [low, high) whose value exceeds `limit`, or else `high`.
 * @param {Float64Array} sorted
 * @param {number} limit
 * @param {number} low
 * @param {number} high
 */
function firstAbove(sorted, limit, low, high) {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] > limit) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Events lie in typed arrays, lane after lane: one lane for each tile, and then the critical path. */
class Profile {
  /** @param {Written} written */
  constructor(written) {
    const next = numberReader(written.numbers);
    this.written = written;
    this.criticalLane = written.tiles;

    let spare = 0;
    /** @type {Kind[]} The kernels, and then padding. */
    this.kinds = [...written.kernels, written.padding].map(({name}) => ({
      name: name === 'padding' ? 'padding fill' : name,
      colour: COLOURS[name] ?? spareColour(spare++),
    }));
    this.kindOf = new Uint8Array(written.statements.length);
    this.tileOf = new Uint32Array(written.statements.length);
    for (let activity = 0; activity < written.statements.length; ++activity) {
      this.kindOf[activity] = next();
      this.tileOf[activity] = next();
    }

    this.firstEvent = new Uint32Array(this.criticalLane + 2);
    this.activity = new Uint32Array(written.events);
    this.start = new Float64Array(written.events);
    this.end = new Float64Array(written.events);
    for (let lane = 0, event = 0; lane <= this.criticalLane; ++lane) {
      const stop = this.firstEvent[lane + 1] = event + next();
      for (let now = 0; event < stop; ++event) {
        this.activity[event] = next();
        this.start[event] = now += next();
        this.end[event] = now += next();
      }
    }

    const levels = next();
    /** @type {SramLevels} */
    this.sram = {start: new Float64Array(levels), fullest: new Float64Array(levels), total: new Float64Array(levels)};
    for (let level = 0; level < levels; ++level) {
      this.sram.start[level] = next();
      this.sram.fullest[level] = next();
      this.sram.total[level] = next();
    }
    this.peakBytes = this.sram.fullest.reduce((a, b) => Math.max(a, b), 0);
  }

  /**
   * The lane's first event that ends after `time`, or else the first of the next lane.
   * @param {number} lane
   * @param {number} time
   */
  eventAfter(lane, time) {
    return firstAbove(this.end, time, this.firstEvent[lane], this.firstEvent[lane + 1]);
  }

  /** @param {number} event */
  kind(event) {
    return this.kinds[this.kindOf[this.activity[event]]];
  }

  /** @param {number} event */
  isCritical(event) {
    const onPath = this.eventAfter(this.criticalLane, this.start[event]);
    return this.activity[onPath] === this.activity[event] && this.start[onPath] === this.start[event];
  }

  /** @param {number} time */
  sramLevelAt(time) {
    return firstAbove(this.sram.start, time, 1, this.sram.start.length) - 1;
  }
}

/** @param {number} number */
const grouped = (number) => Math.round(number).toLocaleString('en-US');

/** @param {number} bytes */
const sizeText = (bytes) => bytes < 10240 ? `${grouped(bytes)} B` : `${grouped(bytes / 1024)} KiB`;
