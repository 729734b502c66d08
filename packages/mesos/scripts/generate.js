// Compiles the .proto files to static protobufjs code, a table of their fields' tags, and the types of both.
import { mkdirSync, writeFileSync } from 'node:fs';
import { promisify } from 'node:util';
import protobuf from 'protobufjs';
import { pbjs } from 'protobufjs-cli';

const PROTO_DIR = '../../proto';
const FILES = ['mesos/v1/scheduler.proto', 'mesos/v1/master.proto'];

mkdirSync('generated', { recursive: true });
await promisify(pbjs.main)([
  ...['--target', 'static-module', '--wrap', 'esm', '--dts', '--keep-case', '--force-long'],
  // No --null-semantics: it drops proto2 defaults. No --no-comments: it empties the types.
  ...['--no-service', '--no-delimited', '--no-typeurl', '--no-verify', '--no-create'],
  ...['--root', 'paceline', '--path', PROTO_DIR, '--out', 'generated/mesos.js'],
  ...FILES,
]);

// Aliasing a namespace is not erasable syntax, so the alias lives beside the generated code.
writeFileSync('generated/v1.js', "import { mesos } from './mesos.js';\nexport const v1 = mesos.v1;\n");
writeFileSync('generated/v1.d.ts', "import { mesos } from './mesos.js';\nexport import v1 = mesos.v1;\n");

/** A tag is the varint in front of a field: its number, and in the lowest three bits its wire type. */
function tagOf({ id, type, resolvedType, map, repeated, packed }) {
  const scalarWireType = protobuf.types.basic[resolvedType instanceof protobuf.Enum ? 'int32' : type];
  const isDelimited = scalarWireType === undefined || map || (repeated && packed);
  return (id << 3) | (isDelimited ? 2 : scalarWireType);
}

function tagsOf({ fieldsArray = [], nestedArray }) {
  const nested = nestedArray.filter((child) => child instanceof protobuf.Namespace);
  return Object.fromEntries([
    ...fieldsArray.map((field) => [field.name, tagOf(field)]),
    ...nested.map((child) => [child.name, tagsOf(child)]),
  ]);
}

const root = new protobuf.Root();
root.resolvePath = (_, file) => `${PROTO_DIR}/${file}`;
const tags = JSON.stringify(tagsOf(root.loadSync(FILES, { keepCase: true }).resolveAll().lookup('mesos.v1')), null, 2);
writeFileSync('generated/tags.js', `export const tags = ${tags};\n`);
writeFileSync('generated/tags.d.ts', `export declare const tags: ${tags};\n`);
