// @ts-check
// Appended to the page of profile_test.cpp's k_tail program. It acts as a user would, and reports what it saw as lines
// of text in the document.
(() => {
  const find = (/** @type {string} */ selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
  const canvas = /** @type {HTMLCanvasElement} */ (find('#chart'));
  const box = canvas.getBoundingClientRect();
  const report = document.createElement('pre');
  /** @type {(name: string, value: unknown) => void} */
  const say = (name, value) => report.append(`\n[${name}] ${value}`);
  document.body.append(report);
  addEventListener('error', (event) => say('error', event.message));

  /** @type {(across: number, y: number) => MouseEventInit} */
  const at = (across, y) => ({clientX: box.left + across * box.width, clientY: box.top + y, cancelable: true});
  /** @type {(type: string, across: number, y: number) => void} */
  const point = (type, across, y) => {
    canvas.dispatchEvent(new PointerEvent(type, {...at(across, y), pointerId: 1}));
  };
  /** @type {(across: number, y: number) => string} */
  const hover = (across, y) => {
    point('pointermove', across, y);
    return find('#details').hidden ? 'nothing' : find('#details').innerText.replaceAll(/\s+/g, ' ');
  };
  const range = () => find('#range').textContent;
  const [path, tile0, tile1, sram] = [38, 75, 119, box.height - 20];

  say('title', encodeURIComponent(find('h1').textContent ?? ''));
  say('elements', document.querySelectorAll('h1 *, img, b').length);
  say('scripts', document.scripts.length);

  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  const pixel = context.getImageData(0.9 * canvas.width, tile1 * devicePixelRatio, 1, 1).data;
  const legend = [...document.querySelectorAll('#legend li')].find((item) => {
    const swatch = /** @type {HTMLElement} */ (item.firstChild);
    return swatch.style.backgroundColor === `rgb(${pixel.slice(0, 3).join(', ')})`;
  });
  say('drawn', legend?.textContent);
  say('padding', find('#padding').innerText.replaceAll(/\s+/g, ' '));
  say('table', [...document.querySelectorAll('td:first-child')].map((cell) => cell.textContent).join(', '));

  say('kernel', hover(0.9, tile1));
  say('wait', hover(0.2, tile0));
  say('path', hover(0.2, path));
  say('exchange', hover(0.5, tile1));
  say('finished', hover(0.9, tile0));
  say('sram', hover(0.9, sram));

  const whole = {range: range(), picture: canvas.toDataURL()};
  say('whole', whole.range);
  canvas.dispatchEvent(new WheelEvent('wheel', {...at(0.9, tile1), deltaY: -720}));
  say('zoom redraws', range() !== whole.range && canvas.toDataURL() !== whole.picture);
  say('zoomed', hover(0.2, tile1));
  const zoomed = range();
  point('pointerdown', 0.2, tile1);
  point('pointermove', 0.8, tile1);
  point('pointerup', 0.8, tile1);
  say('drag pans', range() !== zoomed);
  find('#reset').click();
  say('reset restores', range() === whole.range);
})();
