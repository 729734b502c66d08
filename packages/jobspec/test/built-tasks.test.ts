// What Mesos gets for a job file, and for what the converters write.
import { describe, expect, it } from 'vitest';
import { builtTask } from './built-tasks.js';
import { converted, job, pathsOf, problemsOf } from './support.js';

const parametersOf = (spec, instance = 0) => builtTask(spec, instance).container.docker.parameters;
const asUser = (value) => [{ key: 'user', value }];

describe('the user of a Docker container', () => {
  const container = { image: 'app' };

  it("is the job's or the override's, and otherwise the image's", () => {
    const spec = job({ user: 'app', container, overrides: { 1: { user: 'other' }, 2: { replace: ['user'] } } });
    expect([0, 1, 2].map((at) => parametersOf(spec, at))).toEqual([asUser('app'), asUser('other'), undefined]);
  });

  it('holds for a custom executor', () => {
    const { executor } = builtTask(job({ user: 'app', container, executor: {} }));
    expect(executor.container.docker.parameters).toEqual(asUser('app'));
  });

  it('gives way to a parameter, and to useImageUser', () => {
    const parameters = asUser('70:70');
    expect(parametersOf(job({ user: 'app', container: { ...container, parameters } }))).toEqual(parameters);
    expect(parametersOf(job({ user: 'app', container: { ...container, useImageUser: true } }))).toBeUndefined();
  });

  it.each([undefined, asUser('70')])('stays what it was in Marathon, with the parameters %j', (parameters) => {
    const spec = converted({ id: 'web', user: 'app', container: { docker: { ...container, parameters } } });
    expect([builtTask(spec).command.user, parametersOf(spec)]).toEqual(['app', parameters]);
  });

  it('stays what it was in Peloton, for each instance', () => {
    const volumes = [{ hostPath: '/srv', containerPath: '/data' }];
    const spec = converted({
      name: 'web',
      instanceCount: 3,
      defaultConfig: {
        resource: { cpuLimit: 1 },
        command: { value: 'a', user: 'app' },
        container: { docker: container, volumes },
      },
      instanceConfig: { 1: { command: { value: 'b', user: 'other' } }, 2: { container: { docker: { image: 'b' } } } },
    });
    const tasks = [0, 1, 2].map((instance) => builtTask(spec, instance));
    expect(tasks.map(({ command }) => command.user)).toEqual(['app', 'other', 'app']);
    expect(tasks.map((task) => task.container.docker.parameters)).toEqual([undefined, undefined, undefined]);
    expect(tasks.map((task) => task.container.volumes?.length)).toEqual([1, 1, undefined]);
  });
});

describe('a duration of 0', () => {
  const tcp = { port: 80 };
  const NO_WAITS = {
    health_check: { delay_seconds: 0, grace_period_seconds: 0 },
    kill_policy: { grace_period: { nanoseconds: 0 } },
  };

  it.each([0, '0s', '0ms'])('written as %j means no wait', (zero) => {
    const waits = { killGracePeriod: zero, healthCheck: { tcp, delay: zero, gracePeriod: zero } };
    expect(builtTask(job(waits))).toMatchObject(NO_WAITS);
    expect(builtTask(job({ killGracePeriod: '5s', overrides: { 0: waits } }))).toMatchObject(NO_WAITS);
  });

  it.each(['interval', 'timeout'])('is refused for %s', (key) => {
    for (const zero of [0, '0s']) {
      const healthCheck = { tcp, [key]: zero };
      expect(problemsOf(() => job({ healthCheck, overrides: { 0: { healthCheck } } }))).toMatchObject([
        { path: `healthCheck.${key}`, message: expect.stringContaining('at least 1ms') },
        { path: `overrides.0.healthCheck.${key}` },
      ]);
    }
  });

  it("keeps Marathon's meaning: no wait, and for a timeout no limit", () => {
    const zeros = { delaySeconds: 0, gracePeriodSeconds: 0, intervalSeconds: 0, timeoutSeconds: 0 };
    const healthChecks = [{ protocol: 'MESOS_TCP', ...zeros }];
    const app = { id: 'web', cmd: 'a', taskKillGracePeriodSeconds: 0, healthChecks };
    expect(builtTask(converted(app))).toMatchObject(NO_WAITS);
    expect(builtTask(converted(app)).health_check).toMatchObject({ interval_seconds: 0.001, timeout_seconds: 86_400 });
    expect(pathsOf(app, 'note')).toContain('healthChecks[0].timeoutSeconds');
  });

  it("keeps Peloton's meaning: the default", () => {
    const healthCheck = { type: 'HTTP', httpCheck: tcp, initialIntervalSecs: 0, intervalSecs: 0, timeoutSecs: 0 };
    const defaultConfig = {
      resource: { cpuLimit: 1 },
      command: { value: 'a' },
      killGracePeriodSeconds: 0,
      healthCheck,
    };
    const task = builtTask(converted({ name: 'web', instanceCount: 1, defaultConfig }));
    expect(task.health_check).toEqual({ type: 'HTTP', http: tcp });
    expect(task.kill_policy).toEqual({ grace_period: { nanoseconds: 30e9 } });
  });
});
