#!/usr/bin/env node
// SPDX-License-Identifier: GPL-2.0-only
// browser.js MEMWEIRCTL RECORDING PICTURE: clicks through the page of `trace serve` in headless
// Chromium, and checks that a local copy of Perfetto's UI shows the trace.
'use strict';
const {execFileSync, spawn} = require('child_process');
const {once} = require('events');
const fs = require('fs');
const http = require('http');
const os = require('os');
const path = require('path');

const [memweirctl, recording, picture] = process.argv.slice(2);
const profile = fs.mkdtempSync(path.join(os.tmpdir(), 'memweir-browser.'));
const pause = ms => new Promise(resolve => setTimeout(resolve, ms));
const children = [];

async function serveUi() {
  const root = execFileSync(path.join(__dirname, 'perfetto-ui')).toString().trim();
  const types = {'.js': 'text/javascript', '.css': 'text/css', '.wasm': 'application/wasm'};
  const server = http.createServer((request, response) => {
    const name = new URL(request.url, 'http://ui').pathname.replace(/\/$/, '/index.html');
    fs.readFile(path.join(root, name), (error, bytes) => {
      response
          .writeHead(error ? 404 : 200, {
            'Content-Type': types[path.extname(name)] ?? 'text/html',
            // The UI would look for a native trace processor, and for analytics.
            'Content-Security-Policy':
                'default-src \'self\' \'unsafe-inline\' \'unsafe-eval\' blob: data:',
          })
          .end(bytes);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${server.address().port}/`;
}

// Returns a function that makes one call of the DevTools protocol.
function startBrowser() {
  const flags = [
    'headless', 'disable-gpu', 'disable-quic', 'no-first-run', 'disable-sync',
    'disable-background-networking', 'disable-component-update', 'remote-debugging-pipe',
    'no-proxy-server', 'host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
    `user-data-dir=${profile}`, ...(process.getuid() === 0 ? ['no-sandbox'] : [])
  ];
  const browser = spawn(
      process.env.CHROMIUM ?? 'chromium', flags.map(flag => `--${flag}`),
      {stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe']});
  children.push(browser);
  const waiting = [];
  let received = '';
  browser.stdio[4].setEncoding('utf8').on('data', text => {
    const messages = (received + text).split('\0');
    received = messages.pop();
    for (const message of messages.map(each => JSON.parse(each)))
      waiting[message.id]?.(message.result);
  });
  return (method, params, sessionId) => new Promise(resolve => {
           const id = waiting.push(resolve) - 1;
           browser.stdio[3].write(`${JSON.stringify({id, method, params, sessionId})}\0`);
         });
}

async function until(what, test) {
  for (const end = Date.now() + 60000; Date.now() < end; await pause(200)) {
    const found = await test();
    if (found) {
      console.log(`  ok   ${what}`);
      return found;
    }
  }
  throw new Error(`timed out: ${what}`);
}

async function main() {
  const ui = await serveUi();
  const server = spawn(
      memweirctl, ['trace', 'serve', recording, '--port', '0', '--token', '--ui', ui],
      {stdio: ['ignore', 'pipe', 'inherit']});
  children.push(server);
  const url = `${await once(server.stdout, 'data')}`.trim();
  const call = startBrowser();
  const attach = async ({targetId}) =>
      (await call('Target.attachToTarget', {targetId, flatten: true})).sessionId;
  const run = async (session, expression) =>
      (await call('Runtime.evaluate', {expression, userGesture: true}, session))?.result.value;

  await call('Browser.setDownloadBehavior', {behavior: 'allow', downloadPath: profile});
  const page = await attach(await call('Target.createTarget', {url}));
  await until('the page loads', () => run(page, 'Boolean($("form").onsubmit)'));
  await run(page, '$("capture").click()');
  await until('it captures', () => run(page, '$("state").textContent.startsWith("Captured")'));
  await run(page, '$("keep").click()');
  const saved = path.join(profile, 'memweir.trace');
  await until(
      'it saves',
      () => fs.existsSync(saved) && fs.readFileSync(saved).equals(fs.readFileSync(recording)));
  await run(page, '$("open").click()');
  const viewer = await attach(await until(
      'Perfetto opens',
      async () =>
          (await call('Target.getTargets')).targetInfos.find(target => target.url.startsWith(ui))));
  await call(
      'Emulation.setDeviceMetricsOverride',
      {width: 1400, height: 640, deviceScaleFactor: 1, mobile: false}, viewer);
  const click = selector =>
      run(viewer, `document.querySelectorAll('${selector}').forEach(each => each.click())`);
  const shows = text =>
      until(`it shows "${text}"`, () => run(viewer, `document.body.innerText.includes('${text}')`));
  await shows('Cpu 1');
  await click('.cookie-consent button');
  for (const text of ['CPU 1 held', 'CPU 1 read MiB/s', 'hog']) await shows(text);
  await pause(3000);
  fs.writeFileSync(picture, (await call('Page.captureScreenshot', {}, viewer)).data, 'base64');
}

main().then(() => 0, error => console.error(error) ?? 1).then(async status => {
  await Promise.all(children.map(child => child.kill() && once(child, 'exit')));
  fs.rmSync(profile, {recursive: true, force: true, maxRetries: 5});
  process.exit(status);
});
