// Bundles a program's entry points with the workspace packages that they use. Third-party
// packages stay outside: the root package.json lists them, so an installed copy finds them.
import { readFileSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

const root = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'));

rmSync('dist', { recursive: true, force: true });
await build({
  entryPoints: process.argv.slice(2),
  entryNames: '[name]',
  outdir: 'dist',
  bundle: true,
  splitting: true,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  conditions: ['@paceline/source'],
  external: Object.keys(root.dependencies),
  logLevel: 'warning',
});
