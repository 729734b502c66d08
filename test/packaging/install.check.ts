// `npm run test:install`: what a user gets from a clone, a tarball or a git URL of the last commit.
import { readdirSync, writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, describe, expect, it } from 'vitest';
import { listPublicPackages, readManifest, rootFolder } from '@paceline/scripts/workspaces';
import { firstExample } from './readme.js';
import { openSandbox } from './sandbox.js';

const sandbox = await openSandbox();
afterAll(() => sandbox.remove());

const clone = sandbox.folder('clone');
await sandbox.run(rootFolder, ['git', 'clone', '--quiet', '.', clone]);
const packages = listPublicPackages(clone);
const tarballs = sandbox.folder('tarballs');
const tarballOf = ({ name, version }) => join(tarballs, `${name.replace('@', '').replace('/', '-')}-${version}.tgz`);
const ANY_PORT = ['--listen', '127.0.0.1:0'];

function once(start) {
  let result;
  return () => (result ??= start());
}

/** Installs and builds the clone, and returns what its example job printed. */
const startClone = once(() =>
  sandbox.withServer(clone, ['npm', 'start', '--', ...ANY_PORT], /Its tasks printed.*console is at/s, ([text]) => text),
);

const pack = once(async () => {
  await startClone();
  await sandbox.run(clone, ['npm', 'pack', '--pack-destination', tarballs]);
  // The root's `prepare` has just built everything, so each package's own `prepack` would only cost time.
  const workspaces = packages.flatMap(({ name }) => ['--workspace', name]);
  await sandbox.run(clone, ['npm', 'pack', '--pack-destination', tarballs, '--ignore-scripts', ...workspaces]);
});

async function expectWorkingPrograms(project) {
  const bin = (name) => join(project, 'node_modules/.bin', name);
  const example = (path) => join(project, 'node_modules/paceline/examples', path);
  const dev = [bin('paceline'), 'dev', '--workers', '2', ...ANY_PORT];
  await sandbox.withServer(project, dev, /console is at (http:\/\/127\.0\.0\.1:\d+)\s/, async ([, url]) => {
    await sandbox.run(project, [bin('paceline'), 'run', example('jobs/hello.yaml'), '--wait', '--url', url]);
    const job = await (await fetch(`${url}/v1/jobs/hello`)).json();
    expect(job.counts.succeeded).toBe(job.spec.instances);

    const page = await (await fetch(url)).text();
    const assets = Array.from(page.matchAll(/(?:src|href)="([^"#]+\.(?:js|css))"/g), ([, path]) => path);
    expect(assets).toHaveLength(2);
    for (const path of assets) expect((await fetch(new URL(path, url))).status).toBe(200);
  });
  const replay = [bin('paceline-bench'), 'replay', example('traces/dev.jsonl.gz'), '--speed', '10'];
  expect((await sandbox.run(project, replay)).stdout).toMatch(/tasks/i);
}

/** A package and the siblings that it needs, however indirectly. */
function withSiblings(workspace) {
  const siblings = packages.filter(({ name }) => name in (workspace.dependencies ?? {}));
  return [...new Set([workspace, ...siblings.flatMap(withSiblings)])];
}

describe.concurrent('outside the checkout', () => {
  it('a git URL gives a scheduler that runs a job and serves the console, and a benchmark that replays', async () => {
    await expectWorkingPrograms(await sandbox.install('from-git', [`git+${pathToFileURL(clone)}`]));
  });

  it('`npm start` alone installs, builds and runs the example job in a fresh clone, and changes no file', async () => {
    expect(await startClone()).toMatch(/Hello from instance 0.*hello succeeded/s);
    expect((await sandbox.run(clone, ['git', 'status', '--porcelain'])).stdout).toBe('');
  });

  it('the tarball gives a scheduler that runs a job and serves the console, and a benchmark that replays', async () => {
    await pack();
    await expectWorkingPrograms(await sandbox.install('from-tarball', [tarballOf(readManifest(clone))]));
  });

  it.each(packages)('$name installs, type-checks and runs its example', async (workspace) => {
    await pack();
    const { name, folder, exports } = workspace;
    const nodeTypes = `@types/node@${readManifest(clone).devDependencies['@types/node']}`;
    const project = await sandbox.install(posix.basename(name), [...withSiblings(workspace).map(tarballOf), nodeTypes]);
    expect(readdirSync(join(project, 'node_modules', name))).toEqual(expect.arrayContaining(['LICENSE', 'README.md']));

    const entryPoints = Object.keys(exports).map((path) => `import '${posix.join(name, path)}';\n`);
    writeFileSync(join(project, 'example.ts'), entryPoints.join('') + firstExample(folder));
    // Without skipLibCheck, so that a declaration that needs an undeclared package is an error.
    const options = ['--strict', '--module', 'nodenext', '--target', 'es2023', '--lib', 'es2023', '--types', 'node'];
    await sandbox.run(project, [join(clone, 'node_modules/.bin/tsc'), ...options, 'example.ts']);
    expect((await sandbox.run(project, [process.execPath, 'example.js'])).stdout).not.toBe('');
  });
});
