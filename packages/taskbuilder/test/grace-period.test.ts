// Runs the text that the builder writes in real shells, and stops it as Mesos' executors do.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { v1 } from '@paceline/mesos/codec';
import { afterAll, describe, expect, it, vi } from 'vitest';
import { TaskBuilder } from '../src/index.js';
import { offer, PLENTY } from './offers.js';

const root = mkdtempSync(join(tmpdir(), 'paceline-grace-'));
afterAll(() => rmSync(root, { recursive: true }));

/** It logs each signal, and takes a while to stop. Unless it is stopped, it gives up after a minute. */
const SERVE = `#!/bin/bash
for signal in TERM QUIT; do trap "echo $signal >>log; stopping=1" $signal; done
echo up >>log
while [ -z "$stopping" ] && ((SECONDS < 60)); do sleep 0.1; done
sleep 0.3
echo down >>log
exit 3
`;
writeFileSync(join(root, 'serve'), SERVE, { mode: 0o755 });
writeFileSync(join(root, 'start'), '#!/bin/sh\n../serve\necho next >>log\n', { mode: 0o755 });

const DOCKER = { container: { type: 'docker', image: 'app' } };
const AS_PID_1 = ['unshare', '--user', '--map-root-user', '--pid', '--fork', '--mount-proc', '--kill-child'];
const canBePid1 = spawnSync(AS_PID_1[0], [...AS_PID_1.slice(1), 'true']).status === 0;

/** For `it.skipIf`. In CI nothing is skipped. */
function isMissing(what, isThere) {
  if (isThere) return false;
  if (process.env.CI === 'true') throw new Error(`These tests need ${what}.`);
  console.warn(`The tests that need ${what} are skipped.`);
  return true;
}

const skipPid1 = isMissing('a PID namespace from `unshare`', canBePid1);

function textOf(command, fields = {}) {
  const builder = new TaskBuilder([v1.Offer.fromObject(offer(PLENTY))]);
  const { taskInfo } = builder.build({ resources: { cpus: 1 }, command, ...fields }, { taskId: 'web-0-1' });
  return (taskInfo.command ?? taskInfo.executor.command).value;
}

/** A folder in which `sh` is this shell, if the machine has it. */
function binOf(shell) {
  const path = spawnSync('sh', ['-c', `command -v ${shell}`], { encoding: 'utf8' }).stdout.trim();
  if (!path || process.platform !== 'linux') return undefined;
  mkdirSync(join(root, shell));
  symlinkSync(path, join(root, shell, 'sh'));
  return join(root, shell);
}

function processes() {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      const [, parent, , session] = readFileSync(`/proc/${Number(pid)}/stat`, 'utf8')
        .split(') ')
        .at(-1)
        .split(' ');
      return { pid: Number(pid), parent: Number(parent), session: Number(session) };
    } catch {
      return [];
    }
  });
}

function signalSession(leader, signal) {
  for (const { pid } of processes().filter(({ session }) => session === leader)) {
    try {
      process.kill(pid, signal);
    } catch {
      // It has ended meanwhile.
    }
  }
}

const RUNTIMES = {
  'the Mesos containerizer': {
    stop: (pid) => ['SIGSTOP', 'SIGTERM', 'SIGCONT'].forEach((signal) => signalSession(pid, signal)),
  },
  Docker: {
    fields: DOCKER,
    prefix: AS_PID_1,
    stop: (pid, signal) => process.kill(processes().find(({ parent }) => parent === pid).pid, signal),
  },
  'Docker with an init process': { fields: DOCKER, stop: (pid, signal) => process.kill(pid, signal) },
};

const ONE = ['up', 'TERM', 'down'];
const TWO = ['up', 'up', 'TERM', 'TERM', 'down', 'down'];
const STOPPED = [
  ['../serve --port $PORT', ONE, 3],
  ['A=1 ../serve >out 2>&1 # a comment', ONE],
  ['cd . && ../serve && echo next >>log', ONE, 143],
  ['../serve; echo next >>log', ONE, 143],
  ['../serve | cat', ONE],
  ['while :; do ../serve; done', ONE],
  ['../serve & ../serve & wait', TWO],
  ['set -efu; IFS=,; (../serve; :) & ../serve', TWO],
  ['(cd .; ../serve; echo next >>log) | cat', ONE],
  ['../start', ONE],
  ['../serve <<EOF\n$PORT\nEOF', ONE],
  ['cd . && exec ../serve', ONE, 3],
  ["trap 'echo bye >>log; exit 7' TERM; ../serve", [...ONE, 'bye'], 7],
  ["trap 'exit 7' TERM; ../serve & wait", ONE, 7],
];

const UNDISTURBED = [
  'echo "$PORT" \'$PORT\' $# $0; cat; exit 5',
  'read line; echo "$line" >&2; false # a comment',
  "cat <<EOF\n$PORT isn't quoted\nEOF",
  '# a comment\ntrap "echo bye" EXIT; cat; (exit 9)',
  'sleep 60 >/dev/null 2>&1 & exec cat',
  'env | grep -v "^SHLVL=\\|^_=" | sort; ls /proc/self/fd',
];

describe.each(['dash', 'bash', 'busybox'])('under %s', (shell) => {
  const bin = binOf(shell);
  const skipShell = isMissing(`${shell} on Linux`, bin);

  function start(text, { prefix = [] }, cwd = mkdtempSync(join(root, 'task-'))) {
    const [program, ...words] = [...prefix, 'sh', '-c', text];
    const child = spawn(program, words, { cwd, detached: true, env: { PATH: `${bin}:/usr/bin:/bin`, PORT: '31000' } });
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr']) child[name].on('data', (chunk) => (output[name] += chunk));
    child.stdin.on('error', () => {}).end('input\n');
    writeFileSync(join(cwd, 'log'), '', { flag: 'a' });
    const log = () => readFileSync(join(cwd, 'log'), 'utf8').split('\n').slice(0, -1);
    const closed = once(child, 'close');
    // The container is destroyed as soon as its first process ends.
    const ended = once(child, 'exit').then(async ([code]) => {
      signalSession(child.pid, 'SIGKILL');
      await closed;
      return { code, log: log(), ...output };
    });
    return { pid: child.pid, log, ended };
  }

  describe.each(Object.entries(RUNTIMES))('and %s', (_, runtime) => {
    const test = it.skipIf(skipShell || (runtime.prefix && skipPid1));

    async function stopped(command, programs, signal = 'SIGTERM') {
      const task = start(textOf(command, runtime.fields), runtime);
      await vi.waitFor(() => expect(task.log()).toHaveLength(programs), { timeout: 20_000 });
      runtime.stop(task.pid, signal);
      return task.ended;
    }

    test('each program gets one SIGTERM and the time to stop, and nothing starts after it', async () => {
      const check = async ([command, log, code]) => {
        const end = await stopped(command, log.filter((line) => line === 'up').length);
        expect.soft(end.log.toSorted(), command).toEqual(log.toSorted());
        if (code && !runtime.fields) expect.soft(end.code, command).toBe(code);
      };
      await Promise.all(STOPPED.map(check));
    }, 60_000);

    test('a command that is not stopped has its own input, output, variables and exit code', async () => {
      for (const command of UNDISTURBED) {
        const plain = await start(command, runtime, root).ended;
        expect.soft(await start(textOf(command, runtime.fields), runtime, root).ended, command).toEqual(plain);
      }
    }, 60_000);

    if (!runtime.fields) return;

    test("an image's own stop signal reaches a program that replaced the shell, and stops any other", async () => {
      const [replaced, other] = await Promise.all([
        stopped(
          `exec ${process.execPath} -e "process.on('SIGQUIT', () => process.exit(4)); setTimeout(() => {}, 6e4); fs.appendFileSync('log', 'up\\n')"`,
          1,
          'SIGQUIT',
        ),
        stopped('../serve; echo next >>log', 1, 'SIGQUIT'),
      ]);
      expect(replaced.code).toBe(4);
      expect(other.log).toEqual(ONE);
    }, 60_000);
  });
});

it.each([
  ['a custom executor', { executor: { type: 'custom' } }],
  ['a task with no grace period', { killGracePeriodMs: 'none' }],
  [
    'an entry point that is no shell',
    { container: { ...DOCKER.container, parameters: [{ key: 'entrypoint', value: 'python' }] } },
  ],
])('leaves the command of %s as it is', (_, fields) => {
  expect(textOf('./serve', fields)).toBe('./serve');
});
