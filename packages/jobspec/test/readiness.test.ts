import { describe, expect, it } from 'vitest';
import { redactJob, taskSpecOf } from '../src/index.js';
import { builtTask } from './built-tasks.js';
import { job, problemsOf } from './support.js';

const ports = [{ name: 'http', env: 'PORT' }];
const http = { port: 'http', path: '/ready' };
const DOCKER = { container: { image: 'app' } };

describe('a readiness check', () => {
  it.each([
    [{ http }, { type: 'HTTP', http: { port: 31_000, path: '/ready' } }],
    [{ tcp: { port: 5432 } }, { type: 'TCP', tcp: { port: 5432 } }],
    [{ command: './ok' }, { type: 'COMMAND', command: { command: { value: `"$0" -c './ok';exit`, shell: true } } }],
  ])('%j is sent as the check, with its own defaults and without variables', (readiness, sent) => {
    const task = builtTask(job({ ports, env: { PASSWORD: 'hunter2' }, readiness }));
    expect(task.check).toEqual({ ...sent, delay_seconds: 1, interval_seconds: 5, timeout_seconds: 5 });
    expect(task.health_check).toBeUndefined();
  });

  it('can start at once, and calls the port inside a network', () => {
    const container = { type: 'mesos', network: 'bridge' };
    const readiness = { http, delay: '0s', interval: '250ms', timeout: '1m' };
    const { check } = builtTask(job({ container, ports: [{ name: 'http', containerPort: 80 }], readiness }));
    expect(check).toMatchObject({ http: { port: 80 }, delay_seconds: 0, interval_seconds: 0.25, timeout_seconds: 60 });
  });

  it.each([DOCKER, { executor: {} }])('is never sent with %j', (fields) => {
    expect(builtTask(job({ ...fields, ports, readiness: { http } })).check).toBeUndefined();
  });

  it("hides the passwords in its command from readers, and a sidecar's variables", () => {
    const member = { env: { KEY: 'hunter2' }, readiness: { command: 'curl http://me:hunter2@localhost/ready' } };
    const sidecars = [{ name: 'proxy', resources: { cpus: 1 }, command: 'true', ...member }];
    const shown = JSON.stringify(redactJob(job({ ...member, sidecars, overrides: { 0: { sidecars } } })));
    expect(shown).not.toContain('hunter2');
    expect(shown.match(/localhost\/ready/g)).toHaveLength(3);
  });

  it('is merged with an override, or removed by one', () => {
    const overrides = {
      1: { readiness: { http: { statuses: [204, '200-201'] } } },
      2: { readiness: { command: 'a' } },
      3: { readiness: false },
    };
    const spec = job({ ports, readiness: { http, interval: '1s' }, overrides });
    expect([1, 2, 3].map((instance) => taskSpecOf(spec, instance).readiness)).toEqual([
      { type: 'http', ...http, statuses: [200, 201, 204], intervalMs: 1000 },
      { type: 'command', command: 'a', intervalMs: 1000 },
      undefined,
    ]);
  });

  it.each([
    [{ readiness: { http, tcp: { port: 80 } } }, /readiness must have exactly one of/],
    [{ readiness: { delay: '1s' } }, /readiness must have exactly one of/],
    [
      { readiness: { http: { port: 'htp' } } },
      /readiness.http.port is not the name of one of this task's own ports.*http/,
    ],
    [{ readiness: { http: { ...http, scheme: 'https' } } }, /readiness.http.scheme/],
    [{ readiness: { http: { ...http, path: '/a b' } } }, /readiness.http.path must be written as in a URL/],
    [{ readiness: { http: { ...http, statuses: [99] } } }, /statuses.* must be a status from 100 to 599/],
    [{ readiness: { http: { ...http, statuses: ['299-200'] } } }, /statuses.* must count upwards/],
    [{ readiness: { http, interval: '0s' } }, /readiness.interval/],
    [{ readiness: { http }, ports: [{ name: 'http', protocol: 'udp' }] }, /names a UDP port/],
    [{ readiness: { http }, container: { image: 'app', network: 'none' } }, /cannot be reached/],
    [{ ...DOCKER, readiness: { command: 'a' } }, /readiness.command cannot be used, since Mesos' Docker executor/],
    [{ executor: {}, readiness: { command: 'a' } }, /readiness.command cannot be used, since a custom executor/],
    [{ ...DOCKER, readiness: { tcp: { port: 22 } } }, /readiness.tcp.port must be the name of one of the job's ports/],
    [{ readiness: { command: 'a' }, overrides: { 1: DOCKER } }, /overrides.*readiness.command cannot be used/],
    [{ readinessProbe: { http } }, /Did you mean "?readiness/],
  ])('refuses %j', (fields, message) => {
    expect(problemsOf(() => job({ ports, ...fields })).map((problem) => problem.message)).toEqual([
      expect.stringMatching(message),
    ]);
  });
});
