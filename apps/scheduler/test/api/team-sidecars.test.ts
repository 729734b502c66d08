import { expect, test } from 'vitest';
import { poolPolicyOf, validateJob } from '@paceline/jobspec';
import { faultsOf } from '../../src/server/api/v1/pool-bounds.js';

const TASK = { resources: { cpus: 1 }, command: 'true' };
const RIGHTS = poolPolicyOf({ name: 'ml', users: ['ml'] });
const faultsWith = (fields: object) =>
  faultsOf(validateJob({ name: 'web', user: 'ml', ...TASK, ...fields }), RIGHTS, { user: 'root', roles: ['*'] });

test("a sidecar has its main task's user, and may share a directory with it", () => {
  expect(faultsWith({ sidecars: [{ name: 'proxy', ...TASK }], sharedDirs: ['logs'] })).toEqual([]);
});

test.each([
  [{ user: 'root' }, 'user is "root"'],
  [{ uris: ['/srv/file'] }, 'uris[0] is not an address on the network'],
  [{ secrets: [{ reference: 'db', env: 'DB' }] }, 'secrets[0].reference'],
  [{ container: { volumes: [{ hostPath: '/srv', containerPath: 'srv' }] } }, 'container.volumes[0].hostPath'],
])("a pool's bounds hold for a sidecar with %j, in an override too", (fields, fault) => {
  const sidecars = [{ name: 'proxy', ...TASK, ...fields }];
  expect(faultsWith({ sidecars })).toEqual([expect.stringContaining(`sidecars[0].${fault}`)]);
  expect(faultsWith({ overrides: { 3: { sidecars } } })).toEqual([
    expect.stringContaining(`overrides.3.sidecars[0].${fault}`),
  ]);
});

test.each(['healthCheck', 'readiness'])(
  'the command of %s needs hostAccess only where Mesos runs it as root',
  (key) => {
    const [container, check] = [{ type: 'mesos', image: 'web' }, { [key]: { command: './ok' } }];
    expect(faultsWith({ container, ...check })).toEqual([expect.stringContaining(`${key}.command runs as root`)]);
    const sidecars = [{ name: 'proxy', ...TASK, container, ...check }];
    expect(faultsWith({ container, ...check, sidecars })).toEqual([]);
    expect(faultsWith({ container, ...check, sidecars, overrides: { 1: { sidecars: [] } } })).toEqual([
      expect.stringContaining(`overrides.1.${key}.command runs as root`),
    ]);
    expect(faultsWith(check)).toEqual([]);
    expect(faultsWith({ container, [key]: { tcp: { port: 80 } } })).toEqual([]);
  },
);
