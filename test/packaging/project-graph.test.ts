// What nx makes of the workspace. A project that it misses here would keep a stale result.
import { posix } from 'node:path';
import { listWorkspaces, rootFolder } from '@paceline/scripts/workspaces';
import { execa } from 'execa';
import { beforeAll, describe, expect, it } from 'vitest';

async function nx(...args: string[]) {
  const { stdout } = await execa('nx', args, { cwd: rootFolder, preferLocal: true });
  return JSON.parse(stdout);
}

describe('the project graph', () => {
  let graph;
  beforeAll(async () => ({ graph } = await nx('graph', '--print')));

  it('has cached tests, lint and a type check for every workspace', () => {
    const cached = { cache: true };
    for (const { name } of listWorkspaces()) {
      expect(graph.nodes[name].data.targets, name).toMatchObject({ test: cached, lint: cached, typecheck: cached });
    }
  });

  it('has no circle', () => {
    const cleared = new Set();
    function visit(name, path) {
      expect(path, [...path, name].join(' → ')).not.toContain(name);
      if (cleared.has(name)) return;
      for (const { target } of graph.dependencies[name]) visit(target, [...path, name]);
      cleared.add(name);
    }
    for (const name of Object.keys(graph.nodes)) visit(name, []);
    expect(cleared.size).toBe(listWorkspaces().length);
  });
});

it.each([
  {
    file: 'packages/acker/src/index.ts',
    reruns: ['acker', 'engine', 'simulation', 'scheduler', 'recovery', 'live', 'bench', 'example-haproxy'],
    spares: ['jobspec', 'fleet', 'planner', 'core'],
  },
  { file: 'docs/job-files.md', reruns: ['jobspec'], spares: ['acker', 'core'] },
  { file: 'test/mesos/recordings/maintenance.jsonl', reruns: ['core', 'fake-master'], spares: ['acker'] },
])('a change to $file reruns the tests that it can break, and spares $spares', async ({ file, reruns, spares }) => {
  const projects = await nx('show', 'projects', '--affected', `--files=${file}`, '--with-target=test', '--json');
  const names = projects.map((name) => posix.basename(name));
  expect(names).toEqual(expect.arrayContaining(reruns));
  expect(names.filter((name) => spares.includes(name))).toEqual([]);
});
