// Has Perfetto's trace processor load a trace, and prints the rows of each query as JSON. Cells may
// be integers, text or null.
//
//   node trace-processor.mjs WEB_FOLDER TRACE QUERY...
//
// It stands in for the browser around Perfetto's worker, and speaks trace_processor.proto to it.
import { readFileSync } from 'node:fs';

const [folder, trace, ...queries] = process.argv.slice(2);
const METHOD = { append: 1, finalize: 2, query: 3 };
const FIELD = { method: 2, fatal: 5, data: 101, query: 103, appended: 201, result: 203 };
const CELL = { null: 1, integer: 2, text: 4 };

function varint(value) {
  return value < 128 ? [value] : [value % 128 + 128, ...varint(Math.floor(value / 128))];
}

function counted(field, bytes) {
  return Buffer.concat([Buffer.from([...varint(field * 8 + 2), ...varint(bytes.length)]), bytes]);
}

function cursor(bytes) {
  let place = 0;
  return {
    isDone: () => place >= bytes.length,
    take: (count) => bytes.subarray(place, place += count),
    number() {
      let value = 0n;
      for (let shift = 0n; ; shift += 7n) {
        value |= BigInt(bytes[place] & 127) << shift;
        if (bytes[place++] < 128) return Number(BigInt.asIntN(64, value));
      }
    },
  };
}

function fields(bytes, wanted) {
  const found = [];
  for (const input = cursor(bytes); !input.isDone();) {
    const key = input.number();
    const value = key % 8 === 2 ? input.take(input.number()) : input.number();
    if (key >> 3 === wanted) found.push(value);
  }
  return found;
}

function packed(bytes, field) {
  const values = [];
  for (const input = cursor(Buffer.concat(fields(bytes, field))); !input.isDone();)
    values.push(input.number());
  return values;
}

function refuse(messages) {
  if (messages.some((text) => text.length)) throw new Error(messages.join());
}

const replies = [];
const port = { postMessage: (bytes) => replies.push(Buffer.from(bytes)) };
const worker = { location: { href: '' } };
class Request {
  open() {}
  send() { this.response = readFileSync(`${folder}/trace_processor.wasm`); }
}
const engine = readFileSync(`${folder}/engine_bundle.js`, 'utf8');
new Function('self', 'importScripts', 'XMLHttpRequest', 'console', engine)(
  worker, () => {}, Request, { log: console.error, warn: console.error });
await new Promise((resolve) => setImmediate(resolve));
worker.onmessage({ data: port });

function ask(method, argument = Buffer.alloc(0)) {
  const call = Buffer.concat([Buffer.from([FIELD.method * 8, method]), argument]);
  port.onmessage({ data: counted(1, call) });
  const answers = fields(Buffer.concat(replies.splice(0)), 1);
  refuse(answers.flatMap((answer) => fields(answer, FIELD.fatal)));
  return answers;
}

function cellsOf(batch) {
  const integers = packed(batch, 2).values();
  const texts = Buffer.concat(fields(batch, 5)).toString().split('\0').values();
  const sources = { [CELL.integer]: integers, [CELL.text]: texts };
  return packed(batch, 1).map((type) => (type === CELL.null ? null : sources[type].next().value));
}

function rowsOf(query) {
  const results = ask(METHOD.query, counted(FIELD.query, counted(1, Buffer.from(query))))
    .flatMap((answer) => fields(answer, FIELD.result));
  refuse(results.flatMap((result) => fields(result, 2)));
  const width = fields(results[0], 1).length;
  const cells = results.flatMap((result) => fields(result, 3)).flatMap(cellsOf);
  return Array.from({ length: cells.length / width },
    (_, row) => cells.slice(row * width, (row + 1) * width));
}

const [appended] = ask(METHOD.append, counted(FIELD.data, readFileSync(trace)));
refuse(fields(appended, FIELD.appended).flatMap((result) => fields(result, 2)));
ask(METHOD.finalize);
console.log(JSON.stringify(queries.map(rowsOf)));
