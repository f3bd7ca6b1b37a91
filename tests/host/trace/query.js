#!/usr/bin/env node
// SPDX-License-Identifier: GPL-2.0-only
// query.js TRACE SQL...: answers from Perfetto's own trace processor, a row a line, with | between
// cells.  It runs the WebAssembly build that Perfetto's UI uses, and speaks its RPC protocol.
'use strict';
const {execFileSync} = require('child_process');
const fs = require('fs');
const path = require('path');
const vm = require('vm');

function varint(value) {
  return value < 128 ? [value] : [value % 128 + 128, ...varint(Math.floor(value / 128))];
}

function field(tag, value) {
  return typeof value === 'number' ?
      Buffer.from([...varint(tag * 8), ...varint(value)]) :
      Buffer.concat([Buffer.from([...varint(tag * 8 + 2), ...varint(value.length)]), value]);
}

class Cursor {
  constructor(bytes = Buffer.alloc(0)) {
    Object.assign(this, {bytes, at: 0});
  }
  number() {
    let value = 0n;
    for (let shift = 0n;; shift += 7n) {
      const byte = this.bytes[this.at++];
      value |= BigInt(byte & 127) << shift;
      if (byte < 128) return BigInt.asIntN(64, value);
    }
  }
  take(length) {
    return this.bytes.subarray(this.at, this.at += length);
  }
}

// The values of one field of a message that has only numbers and strings.
function values(message, wanted) {
  const found = [];
  for (const cursor = new Cursor(message); cursor.at < message.length;) {
    const key = Number(cursor.number());
    const value = key % 8 === 2 ? cursor.take(Number(cursor.number())) : cursor.number();
    if (key >> 3 === wanted) found.push(value);
  }
  return found;
}

function cells(batch) {
  const [types = [], whole, real, texts] = [1, 2, 3, 5].map(tag => values(batch, tag)[0]);
  const [wholes, reals] = [new Cursor(whole), new Cursor(real)];
  const strings = `${texts}`.split('\0');
  const read = {
    2: () => wholes.number(),
    3: () => reals.take(8).readDoubleLE(),
    4: () => strings.shift()
  };
  return [...types].map(type => read[type]?.() ?? '');
}

async function main([trace, ...queries]) {
  const ui = execFileSync(path.join(__dirname, 'perfetto-ui'), {stdio: ['ignore', 'pipe', 2]})
                 .toString()
                 .trim();
  const folder = path.join(ui, fs.readdirSync(ui).find(name => /^v\d/.test(name)));
  class FileRequest {
    open(method, file) {
      this.response = fs.readFileSync(path.join(folder, path.basename(file)));
    }
    send() {}
  }
  const worker = vm.createContext({
    console: {...console, log() {}, warn() {}, error() {}},
    TextDecoder,
    performance,
    setTimeout,
    crypto: require('crypto').webcrypto,
    importScripts() {},
    location: {href: `${folder}/`},
    XMLHttpRequest: FileRequest,
  });
  vm.runInContext('var self = globalThis', worker);
  vm.runInContext(fs.readFileSync(path.join(folder, 'engine_bundle.js'), 'utf8'), worker);
  await new Promise(resolve => setTimeout(resolve, 100));

  let replies = [];
  const port = {postMessage: bytes => replies.push(Buffer.from(bytes))};
  worker.onmessage({data: port});
  const WorkerBytes = vm.runInContext('Uint8Array', worker);
  let sequence = 0;
  const call = (method, ...fields) => {
    replies = [];
    const request = field(1, Buffer.concat([field(1, sequence++), field(2, method), ...fields]));
    port.onmessage({data: new WorkerBytes(request)});
    return values(Buffer.concat(replies), 1);
  };

  call(1, field(101, fs.readFileSync(trace)));
  call(2);
  for (const query of queries) {
    const results =
        call(3, field(103, field(1, Buffer.from(query)))).flatMap(reply => values(reply, 203));
    const error = results.flatMap(result => values(result, 2)).join('');
    if (error) throw new Error(error);
    const width = values(results[0], 1).length;
    const all = results.flatMap(result => values(result, 3)).flatMap(cells);
    while (all.length > 0) console.log(all.splice(0, width).join('|'));
  }
}

main(process.argv.slice(2));
