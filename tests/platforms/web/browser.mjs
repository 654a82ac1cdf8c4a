// Serves a build of this folder on loopback, and checks its pages in headless Chromium.
// Usage: node browser.mjs FOLDER with|without, where the last word is about threads
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs/promises';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const [folder, threads] = process.argv.slice(2);
const PATIENCE_MS = 180_000;
// The colour in the middle of each picture, and then in its corner.
const COLOURS = {
  'gem.svg': ['dc143c', '202040'],
  'sun.svg': ['ffc800', '87ceeb'],
  'tree.svg': ['228b22', 'dff0d8'],
};

async function serve() {
  const types = { '.html': 'text/html', '.js': 'text/javascript', '.wasm': 'application/wasm' };
  const server = http.createServer(async (request, response) => {
    const file = path.join(folder, new URL(request.url, 'http://127.0.0.1').pathname);
    const content = await fs.readFile(file).catch(() => null);
    if (threads === 'with') {
      response.setHeader('Cross-Origin-Opener-Policy', 'same-origin');
      response.setHeader('Cross-Origin-Embedder-Policy', 'require-corp');
    }
    response.setHeader('Content-Type', types[path.extname(file)] ?? 'application/octet-stream');
    response.writeHead(content ? 200 : 404).end(content);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

// Chromium, driven through the DevTools protocol on two pipes.
class Browser {
  #process;
  #answers = new Map();
  #lastId = 0;
  #session;

  constructor(profile) {
    const flags = ['--headless', '--disable-gpu', '--disable-quic', '--no-first-run',
      '--disable-background-networking', '--disable-component-update', '--disable-sync',
      '--no-proxy-server', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
      '--remote-debugging-pipe', `--user-data-dir=${profile}`];
    if (process.getuid() === 0) flags.push('--no-sandbox'); // or it refuses to start
    this.#process = spawn(process.env.CHROMIUM ?? 'chromium', [...flags, 'about:blank'],
      { stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'] });
    process.on('exit', () => this.#process.kill());

    let unread = '';
    this.#process.stdio[4].setEncoding('utf8').on('data', (text) => {
      const messages = (unread + text).split('\0');
      unread = messages.pop();
      for (const message of messages) this.#receive(JSON.parse(message));
    });
  }

  #receive(message) {
    if (message.method === 'Runtime.exceptionThrown') {
      const { exception, text } = message.params.exceptionDetails;
      assert.fail(exception?.description ?? text);
    }
    this.#answers.get(message.id)?.(message);
  }

  async call(method, params = {}) {
    const id = ++this.#lastId;
    this.#process.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId: this.#session })}\0`);
    const answer = await new Promise((resolve) => this.#answers.set(id, resolve));
    assert(!answer.error, answer.error?.message);
    return answer.result;
  }

  // Runs a function in the page.
  async run(action, ...values) {
    const { result, exceptionDetails } = await this.call('Runtime.evaluate', {
      expression: `(${action})(...${JSON.stringify(values)})`, awaitPromise: true, returnByValue: true,
    });
    assert(!exceptionDetails, result.description);
    return result.value;
  }

  // Gives the page's status line, once it has loaded.
  async open(url) {
    this.#session = undefined;
    const { targetId } = await this.call('Target.createTarget', { url });
    this.#session = (await this.call('Target.attachToTarget', { targetId, flatten: true })).sessionId;
    await this.call('Runtime.enable');
    for (;;) {
      await sleep(100);
      const status = await this.run(() => document.getElementById('status')?.textContent);
      if (status && status !== 'Loading...') return status;
    }
  }

  async close() {
    this.#session = undefined;
    this.call('Browser.close');
    await once(this.#process, 'exit');
  }
}

// Runs in the page. Gives the colours that a screenshot has where each picture is.
async function coloursIn(screenshot) {
  const image = new Image();
  image.src = `data:image/png;base64,${screenshot}`;
  await image.decode();
  const canvas = new OffscreenCanvas(image.width, image.height).getContext('2d');
  canvas.drawImage(image, 0, 0);
  const colourAt = (x, y) => [...canvas.getImageData(x, y, 1, 1).data.slice(0, 3)]
    .map((byte) => byte.toString(16).padStart(2, '0')).join('');
  return Object.fromEntries([...document.images].map((picture) => {
    const { x, y, width, height } = picture.getBoundingClientRect();
    return [picture.alt, [colourAt(x + width / 2, y + height / 2), colourAt(x + 4, y + 4)]];
  }));
}

async function checkPictures(browser) {
  await browser.run(() => Promise.all([...document.images].map((picture) => picture.decode())));
  const { data } = await browser.call('Page.captureScreenshot');
  await fs.writeFile(path.join(folder, 'screenshot.png'), data, 'base64');
  assert.deepEqual(await browser.run(coloursIn, data), COLOURS);
}

// Emscripten stores a save a moment after it is made.
async function awaitStoring(browser) {
  while (await browser.run(() => FS.lookupPath('/saves').node.mount.idbPersistState)) await sleep(100);
}

setTimeout(() => assert.fail('The browser is out of time'), PATIENCE_MS).unref();
const server = await serve();
const site = `http://127.0.0.1:${server.address().port}`;
const profile = await fs.mkdtemp(path.join(os.tmpdir(), 'vfs-browser-'));

for (const visit of [1, 2]) {
  const browser = new Browser(profile);
  assert.equal(await browser.open(`${site}/example/index.html`), `3 pictures, visit ${visit}`);
  await checkPictures(browser);
  await awaitStoring(browser);
  if (visit === 1) {
    assert.equal(await browser.open(`${site}/blocking.html`), `done ${threads} workers`);
    assert.equal(await browser.open(`${site}/keys.html`), 'signed');
  }
  await browser.close();
}
console.log('The page shows its pictures, its save outlives the browser, no wait hangs, and a key signs');
server.close();
await fs.rm(profile, { recursive: true, maxRetries: 5 });
