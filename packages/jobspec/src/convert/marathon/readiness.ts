import type { JobPort, JobSpec } from '../../job-spec.js';
import { onlyFirst, secondsAboveZero } from '../common.js';
import type { Fields } from '../fields.js';

export function convertReadiness(app: Fields, ports: readonly JobPort[], isByMesos: boolean): JobSpec['readiness'] {
  const check = onlyFirst(app.maps('readinessChecks'), 'a task has only one readiness check');
  if (!check) return undefined;
  if (check.choice('protocol', { HTTP: 1, HTTPS: 2 }) === 'HTTPS') {
    check.skipAll();
    check.unsupported('protocol', 'a readiness check cannot use HTTPS. A "tcp" or "command" check can take its place');
    return undefined;
  }
  check.skip('name');
  check.leaveOut('preserveLastResponse', 'only the result of a check is kept');
  const port = check.text('portName') ?? 'http-api';
  if (!ports.some(({ name }) => name === port)) check.invalid('portName', 'must name one of the ports of the app');
  const statuses = check.texts('httpStatusCodesForReady').map(Number);
  if (isByMesos) {
    const always = 'It goes on after an update, and a task that fails it leaves the endpoints';
    check.note([], `Mesos runs it on the agent, so the task must also answer on 127.0.0.1. ${always}`);
  }
  return {
    http: {
      port,
      path: (check.text('path') ?? '/').replace(/^\/?/, '/'),
      statuses: statuses.length > 0 ? statuses : [200],
    },
    interval: secondsAboveZero(check.number('intervalSeconds') ?? 30),
    timeout: secondsAboveZero(check.number('timeoutSeconds') ?? 10),
  };
}
