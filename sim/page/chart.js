// @ts-check
// Draws the canvas. Lanes are sampled once a pixel, so a frame costs about the same for any number of events.
//
//                   0      20,000     40,000          axis
//     critical path [=======|==|==========]           path
//     tile 0        [=======|..|==========]           tiles
//     tile 1        [=====|....|==========]
//     SRAM          ___---------___                   sram

const INK = '#18212f';
const MUTED = '#5d6878';
const WAITING = '#e6e9ef';
const SRAM_FULLEST = '#cfdcf0';
const SRAM_MEAN = '#7d9cc9';
const FONT = '12px system-ui, sans-serif';
const TALLEST_LANE = 44;

/** @typedef {{top: number, height: number}} Band  In CSS pixels. */

/** The visible part of an axis that runs from 0 to `size`. */
class Extent {
  /**
   * @param {number} size
   * @param {number} shortest
   */
  constructor(size, shortest) {
    this.size = size;
    this.shortest = Math.min(shortest, size);
    this.from = 0;
    this.length = size;
  }

  /**
   * Shows `length` units, with `anchor` at `fraction` of the way along, as nearly as the ends allow.
   * @param {number} anchor
   * @param {number} fraction
   * @param {number} length
   */
  show(anchor, fraction, length) {
    this.length = Math.min(Math.max(length, this.shortest), this.size);
    this.from = Math.min(Math.max(anchor - fraction * this.length, 0), this.size - this.length);
  }

  /** @param {number} fraction */
  at(fraction) { return this.from + fraction * this.length; }

  /** @param {number} value */
  fractionOf(value) { return (value - this.from) / this.length; }

  /**
   * @param {number} factor
   * @param {number} fraction  The place that stays still.
   */
  zoom(factor, fraction = 0.5) { this.show(this.at(fraction), fraction, this.length / factor); }

  /** @param {number} fraction */
  pan(fraction) { this.show(this.at(fraction), 0, this.length); }

  /**
   * Round whole numbers in view.
   * @param {number} most
   */
  ticks(most) {
    const least = Math.max(1, this.length / Math.max(1, most));
    const decade = 10 ** Math.floor(Math.log10(least));
    const step = decade * ([1, 2, 5].find((factor) => factor * decade >= least) ?? 10);
    const ticks = [];
    for (let tick = Math.ceil(this.from / step) * step; tick <= this.at(1); tick += step) ticks.push(tick);
    return ticks;
  }
}

/**
 * A colour as one pixel of an ImageData.
 * @param {string} hex
 * @param {number} shade
 */
function pixelOf(hex, shade = 1) {
  const channels = [1, 3, 5].map((at) => shade * parseInt(hex.slice(at, at + 2), 16));
  return new Uint32Array(Uint8Array.of(...channels, 255).buffer)[0];
}

class Chart {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Profile} profile
   */
  constructor(canvas, profile) {
    this.canvas = canvas;
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
    this.profile = profile;
    this.time = new Extent(Math.max(1, profile.written.cycles), 20);
    this.lanes = new Extent(profile.written.tiles, 4);
    this.pixels = profile.kinds.map(({colour}) => pixelOf(colour));
    this.edgePixels = profile.kinds.map(({colour}) => pixelOf(colour, 0.78));
    this.waitingPixel = pixelOf(WAITING);
    this.left = 104;
    this.width = 1;
    /** @type {Band} */ this.path = {top: 26, height: 24};
    /** @type {Band} */ this.tiles = {top: 60, height: 1};
    /** @type {Band} */ this.sram = {top: 0, height: 72};
  }

  /** @param {number} time */
  x(time) { return this.left + this.width * Math.min(Math.max(this.time.fractionOf(time), 0), 1); }

  /** @param {number} tile  Its top edge, if whole. */
  y(tile) { return this.tiles.top + this.tiles.height * this.lanes.fractionOf(tile); }

  draw() {
    const {canvas, context, tiles, sram} = this;
    const fewTiles = tiles.top + this.lanes.size * TALLEST_LANE + 30 + sram.height + 8;
    canvas.style.maxHeight = `${fewTiles}px`;
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
    this.width = Math.max(1, canvas.clientWidth - this.left);
    sram.top = canvas.clientHeight - sram.height - 8;
    tiles.height = Math.max(1, sram.top - 30 - tiles.top);
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = FONT;
    context.textBaseline = 'middle';

    this.drawBand(this.path, () => this.profile.criticalLane);
    this.drawBand(tiles, (fraction) => Math.floor(this.lanes.at(fraction)));
    this.drawNames(this.profile.criticalLane, this.path.top + this.path.height / 2);
    context.save();
    context.beginPath();
    context.rect(this.left, tiles.top - 2, this.width, tiles.height + 4);
    context.clip();
    this.drawCriticalPath();
    if (tiles.height / this.lanes.length >= 15) {
      for (let tile = Math.floor(this.lanes.from); tile < Math.min(this.lanes.at(1), this.lanes.size); ++tile) {
        this.drawNames(tile, this.y(tile + 0.5));
      }
    }
    context.restore();
    this.drawSram();
    this.drawAxes();
  }

  /**
   * Calls `paint` for each run of `columns` equal columns whose centres meet the same event or the same wait.
   * @param {number} lane
   * @param {number} columns
   * @param {(from: number, to: number, event: number) => void} paint  A wait is event -1.
   */
  forEachRun(lane, columns, paint) {
    const {start, end, firstEvent} = this.profile;
    const stop = firstEvent[lane + 1];
    const origin = this.time.from;
    const scale = this.time.length / columns;
    for (let column = 0, event = firstEvent[lane]; column < columns;) {
      const now = origin + (column + 0.5) * scale;
      event = firstAbove(end, now, event, stop);
      if (event === stop) return;
      const waits = start[event] > now;
      const until = Math.ceil(((waits ? start : end)[event] - origin) / scale - 0.5);
      const to = Math.min(columns, Math.max(column + 1, until));
      paint(column, to, waits ? -1 : event);
      column = to;
    }
  }

  /**
   * @param {Band} band
   * @param {(fraction: number) => number} laneAt
   */
  drawBand(band, laneAt) {
    const {kindOf, activity} = this.profile;
    const [left, top, columns, rows] =
        [this.left, band.top, this.width, band.height].map((size) => Math.ceil(size * devicePixelRatio));
    const image = this.context.createImageData(columns, rows);
    const pixels = new Uint32Array(image.data.buffer);
    const parted = band.height / this.lanes.length >= 6;
    for (let row = 0, painted = -1; row < rows; ++row) {
      const lane = laneAt((row + 0.5) / rows);
      const first = row * columns;
      if (parted && lane !== laneAt((row + 1.5) / rows)) continue;
      if (lane === painted) {
        pixels.copyWithin(first, first - columns, first);
        continue;
      }
      painted = lane;
      this.forEachRun(lane, columns, (from, to, event) => {
        const kind = event < 0 ? 0 : kindOf[activity[event]];
        const pixel = event < 0 ? this.waitingPixel : this.pixels[kind];
        for (let at = first + from; at < first + to; ++at) pixels[at] = pixel;
        if (event >= 0 && from > 0 && to - from > 4) pixels[first + from] = this.edgePixels[kind];
      });
    }
    this.context.putImageData(image, left, top);
  }

  /**
   * @param {number} lane
   * @param {number} y
   */
  drawNames(lane, y) {
    this.forEachRun(lane, this.width, (from, to, event) => {
      if (to - from < 30) return;
      const name = event < 0 ? 'waiting' : this.profile.kind(event).name;
      if (this.context.measureText(name).width + 10 > to - from) return;
      this.context.fillStyle = event < 0 ? MUTED : (name === 'exchange' ? INK : '#fff');
      this.context.fillText(name, this.left + from + 5, y + 1);
    });
  }

  /** A line through the tiles that the path runs on. In a tall lane it runs low, clear of the names. */
  drawCriticalPath() {
    const {context, profile} = this;
    const depth = this.tiles.height / this.lanes.length >= 15 ? 0.86 : 0.5;
    context.beginPath();
    this.forEachRun(profile.criticalLane, this.width, (from, to, event) => {
      const y = this.y(profile.tileOf[profile.activity[event]] + depth);
      context.lineTo(this.left + from, y);
      context.lineTo(this.left + to, y);
    });
    context.lineJoin = 'round';
    context.strokeStyle = '#fffc';
    context.lineWidth = 4;
    context.stroke();
    context.strokeStyle = INK;
    context.lineWidth = 2;
    context.stroke();
  }

  /** Each column shows its peak. */
  drawSram() {
    const {context, profile, sram} = this;
    const bottom = sram.top + sram.height;
    const scale = sram.height / Math.max(1, profile.peakBytes);
    /** @type {[Float64Array, number, string][]} */
    const series = [[profile.sram.fullest, 1, SRAM_FULLEST], [profile.sram.total, profile.written.tiles, SRAM_MEAN]];
    for (const [levels, divisor, colour] of series) {
      context.beginPath();
      context.moveTo(this.left, bottom);
      for (let column = 0; column < this.width; ++column) {
        const [first, last] = [0, 0.999].map((part) => profile.sramLevelAt(this.time.at((column + part) / this.width)));
        let peak = 0;
        for (let level = first; level <= last; ++level) peak = Math.max(peak, levels[level]);
        context.lineTo(this.left + column, bottom - scale * peak / divisor);
        context.lineTo(this.left + column + 1, bottom - scale * peak / divisor);
      }
      context.lineTo(this.left + this.width, bottom);
      context.fillStyle = colour;
      context.fill();
    }
    let x = this.left;
    for (const [name, colour] of [['fullest tile', SRAM_FULLEST], ['mean of tiles', SRAM_MEAN]]) {
      context.fillStyle = colour;
      context.fillRect(x, sram.top - 19, 11, 11);
      context.fillStyle = MUTED;
      context.fillText(name, x + 17, sram.top - 13);
      x += context.measureText(name).width + 34;
    }
  }

  drawAxes() {
    const {context, path, sram} = this;
    context.fillStyle = MUTED;
    for (const tick of this.time.ticks(this.width / 100)) {
      const x = Math.round(this.x(tick));
      context.fillRect(x, 4, 1, path.top - 6);
      const label = grouped(tick);
      if (x + 5 + context.measureText(label).width < this.left + this.width) context.fillText(label, x + 5, 12);
    }
    context.textAlign = 'right';
    const x = this.left - 8;
    for (const tile of this.lanes.ticks(this.tiles.height / 24)) {
      if (tile + 0.5 <= this.lanes.at(1)) context.fillText(`tile ${tile}`, x, this.y(tile + 0.5) + 1);
    }
    context.fillText('modelled cycles', x, 12, x);
    context.fillText(sizeText(this.profile.peakBytes), x, sram.top + 5);
    context.fillText('0', x, sram.top + sram.height - 3);
    context.fillStyle = INK;
    context.fillText('critical path', x, path.top + path.height / 2 + 1);
    context.fillText('live SRAM', x, sram.top - 13);
  }
}
