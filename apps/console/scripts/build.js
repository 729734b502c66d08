// Bundles the console into index.html and flat assets, which the scheduler serves.
import { rmSync } from 'node:fs';
import { build } from 'esbuild';

rmSync('dist', { recursive: true, force: true });
await build({
  entryPoints: [
    'src/index.html',
    'src/icon.svg',
    'src/console.css',
    { in: 'src/courier.ts', out: 'courier' },
    { in: 'src/main.tsx', out: 'console' },
  ],
  outdir: 'dist',
  loader: { '.html': 'copy', '.svg': 'copy' },
  bundle: true,
  minify: true,
  format: 'esm',
  conditions: ['@paceline/source'],
  target: ['chrome123', 'firefox124', 'safari17.5'],
  logLevel: 'warning',
});
