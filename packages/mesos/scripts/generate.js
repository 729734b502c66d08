// Compiles the .proto files to static protobufjs code and its types.
import { mkdirSync, writeFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { pbjs } from 'protobufjs-cli';

mkdirSync('generated', { recursive: true });
await promisify(pbjs.main)([
  ...['--target', 'static-module', '--wrap', 'esm', '--dts', '--keep-case', '--force-long'],
  // No --null-semantics: it drops proto2 defaults. No --no-comments: it empties the types.
  ...['--no-service', '--no-delimited', '--no-typeurl', '--no-verify', '--no-create'],
  ...['--root', 'paceline', '--path', '../../proto', '--out', 'generated/mesos.js'],
  'mesos/v1/scheduler.proto',
  'mesos/v1/master.proto',
]);

// Aliasing a namespace is not erasable syntax, so the alias lives beside the generated code.
writeFileSync('generated/v1.js', "import { mesos } from './mesos.js';\nexport const v1 = mesos.v1;\n");
writeFileSync('generated/v1.d.ts', "import { mesos } from './mesos.js';\nexport import v1 = mesos.v1;\n");
