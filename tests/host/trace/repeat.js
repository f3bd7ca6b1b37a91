#!/usr/bin/env node
// SPDX-License-Identifier: GPL-2.0-only
// repeat.js RECORDING TIMES OUTPUT: a long recording, of a short one's CPUs played again and again.
'use strict';
const fs = require('fs');

const [input, times, output] = process.argv.slice(2);
const [pages, end] = [3, 7];
const bytes = fs.readFileSync(input);
const file = fs.openSync(output, 'w');
const played = [];
fs.writeSync(file, bytes.subarray(0, 16));
for (let at = 16; bytes.readUInt32LE(at) !== end;) {
  const chunk = bytes.subarray(at, at += 8 + bytes.readUInt32LE(at + 4));
  if (chunk.readUInt32LE(0) !== pages) {
    fs.writeSync(file, chunk);
  } else if (chunk.readUInt32LE(8) < 0x10000) {
    played.push(chunk);
  }
}
for (let round = 0; round < Number(times); round++) {
  for (const chunk of played) {
    fs.writeSync(file, chunk);
    for (let at = 12; at < chunk.length; at += 16 + chunk.readUInt32LE(at + 8)) {
      chunk.writeBigUInt64LE(chunk.readBigUInt64LE(at) + 1000000000n, at);
    }
  }
}
fs.writeSync(file, bytes.subarray(-8));
