// A temporary folder outside the checkout, in which npm runs as it would for a user.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { execa } from 'execa';
import { readManifest, rootFolder } from '@paceline/scripts/workspaces';

export async function openSandbox() {
  const top = mkdtempSync(join(tmpdir(), 'paceline-install-'));
  const folder = (name) => mkdirSync(join(top, name), { recursive: true }) ?? join(top, name);
  const env = {
    ...userEnvironment(),
    npm_config_better_sqlite3_local_prebuilds: await packSqliteBinary(folder('prebuilds')),
    npm_config_prefer_offline: 'true',
    npm_config_audit: 'false',
    npm_config_fund: 'false',
  };
  const run = (cwd, [program, ...args], options = {}) =>
    execa(program, args, { cwd, env, extendEnv: false, ...options });

  return {
    folder,
    run,
    /** A new, empty project with these packages installed. */
    async install(name, packages) {
      const project = folder(name);
      writeFileSync(join(project, 'package.json'), '{ "private": true, "type": "module" }');
      await run(project, ['npm', 'install', ...packages]);
      return project;
    },
    /** Runs `use` with the first match of `ready` in a server's output, then presses Ctrl-C on the server. */
    async withServer(cwd, command, ready, use) {
      const server = run(cwd, command, { detached: true, all: true, reject: false });
      let output = '';
      const match = new Promise((resolve, reject) => {
        server.all.on('data', (chunk) => {
          const found = ready.exec(stripVTControlCharacters((output += chunk)));
          if (found) resolve(found);
        });
        void server.then(() => reject(new Error(`${command.join(' ')} ended early:\n${output}`)));
      });
      try {
        return await use(await match);
      } finally {
        if (server.exitCode === null && server.signalCode === null) process.kill(-server.pid, 'SIGINT');
        await server;
      }
    },
    remove: () => rmSync(top, { recursive: true, force: true }),
  };
}

/** Without what npm and vitest added, through which the checkout's own tools could stand in for missing ones. */
function userEnvironment() {
  const isAdded = /^(npm_(package|lifecycle)_|npm_config_local_prefix$|NODE_(ENV|PATH)$|VITEST|PACELINE_|NX_)/;
  const kept = Object.entries(process.env).filter(([name]) => !isAdded.test(name));
  const PATH = process.env.PATH.split(delimiter).filter((path) => !path.startsWith(rootFolder));
  return { ...Object.fromEntries(kept), PATH: PATH.join(delimiter) };
}

/** Where its binary cannot be downloaded, better-sqlite3 would compile for minutes in each install. */
async function packSqliteBinary(into) {
  const sqlite = join(rootFolder, 'node_modules/better-sqlite3');
  const target = `node-v${process.versions.modules}-${process.platform}-${process.arch}`;
  const archive = join(into, `better-sqlite3-v${readManifest(sqlite).version}-${target}.tar.gz`);
  await execa('tar', ['-czf', archive, 'build/Release/better_sqlite3.node'], { cwd: sqlite });
  return into;
}
