// Has speedscope's own importer read a file, and prints [name, self weight] for each frame.
//
//   node speedscope.mjs BUNDLE FILE
//
// The package is a web page. Its bundle is run up to where it has loaded the importers, and no
// further, since the rest needs a browser.
import { readFileSync } from 'node:fs';

const [bundle, path] = process.argv.slice(2);
const source = readFileSync(bundle, 'utf8');
const [, name] = source.match(/\(await (\w+)\)\.importProfileGroupFromText/);
const start = source.indexOf(`var ${name}=`);
const end = source.indexOf(';', start);

const anything = new Proxy(function () {}, {
  get: (_, key) => (key === Symbol.toPrimitive ? () => '' : anything),
  apply: () => anything,
});
const load = new Function('window', 'document', 'console',
  `return ${source.slice(source.indexOf('(()=>{'), end)};return ${name}})()`);
const importers = await load(anything, anything, anything);
const group = await importers.importProfileGroupFromText(path, readFileSync(path, 'utf8'));

const frames = [];
group?.profiles[0].forEachFrame((frame) => frames.push([frame.name, frame.getSelfWeight()]));
console.log(JSON.stringify(frames));
