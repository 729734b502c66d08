import { expect, it } from 'vitest';
import { cook } from './batch-sources.js';
import { converted, pathsOf } from './support.js';

it('converts each job of a request', () => {
  const job = cook({
    max_runtime: 90_000,
    ports: 2,
    constraints: [['rack', 'EQUALS', 'a']],
    uris: [{ value: '/a.tgz' }],
  });
  expect(converted({ jobs: [job] })).toMatchObject({
    name: 'fit-0a1b2c3d',
    kind: 'batch',
    retries: 2,
    timeLimit: '90s',
    priority: 50,
    preemptible: true,
    ports: [{ env: 'PORT0' }, { env: 'PORT1' }],
    constraints: [['rack', 'IS', 'a']],
    uris: [{ extract: false }],
    env: { COOK_JOB_UUID: job.uuid, COOK_JOB_CPUS: '2.0', COOK_JOB_MEM_MB: '512.0' },
    launchEnv: { COOK_INSTANCE_UUID: 'taskId' },
  });
});

it('reads a listed job, whose limit is the largest number, and says that it would run again', () => {
  const job = cook({ status: 'completed', state: 'success', instances: [{ ports: [1] }], max_runtime: 2 ** 63 });
  expect(converted([job])).not.toHaveProperty('timeLimit');
  expect(pathsOf({ clusters: { east: { count: 1, jobs: { [job.uuid]: job } } } }, 'note')).toContain('status');
});

it("takes a mapping's host port for the index of a port, or else for a fixed one", () => {
  const mappings = [0, 8080].map((port) => ({ 'host-port': port, 'container-port': port + 1 }));
  const container = { type: 'docker', docker: { image: 'app', network: 'BRIDGE', 'port-mapping': mappings } };
  expect(converted(cook({ ports: 1, container })).ports).toEqual([
    { name: 'port0', env: 'PORT0', containerPort: 1, protocol: 'tcp' },
    { name: 'port8080', port: 8080, containerPort: 8081, protocol: 'tcp' },
  ]);
});

it("refuses a group's placement for the jobs in that group alone", () => {
  const groups = [{ uuid: 'g', host_placement: { type: 'unique' } }];
  expect(pathsOf({ jobs: [cook({ group: 'g' })], groups }, 'unsupported')).toEqual(['groups[0].host_placement']);
  expect(pathsOf({ jobs: [cook()], groups }, 'unsupported')).toEqual([]);
});
