import { mapsPorts, type ContainerSpec } from '@paceline/taskbuilder';
import type { JobHealthCheck, JobPort } from '../../job-spec.js';
import { onlyFirst, seconds, secondsAboveZero } from '../common.js';
import type { Fields } from '../fields.js';

const PROTOCOL = /^(?:(MESOS_)?(HTTP|HTTPS|TCP)|COMMAND)$/;

export function convertHealthChecks(
  app: Fields,
  ports: readonly JobPort[],
  container: ContainerSpec | undefined,
): JobHealthCheck | undefined {
  const check = onlyFirst(app.maps('healthChecks'), 'Mesos runs only one health check for a task');
  return check && { ...convertProbe(check, ports, mapsPorts(container)), ...convertTiming(check) };
}

/** Apps and pods have the same fields for it, with the same defaults. */
export function convertTiming(check: Fields): JobHealthCheck {
  const maxFailures = check.number('maxConsecutiveFailures') ?? 3;
  return {
    delay: seconds(check.number('delaySeconds') ?? 15),
    interval: secondsAboveZero(check.number('intervalSeconds') ?? 60),
    timeout: convertTimeout(check),
    gracePeriod: seconds(check.number('gracePeriodSeconds') ?? 300),
    maxFailures: maxFailures === 0 ? 'never' : maxFailures,
  };
}

/** Mesos takes 0 for no limit, which a job cannot have. */
function convertTimeout(check: Fields): string {
  const count = check.number('timeoutSeconds') ?? 20;
  if (count > 0) return secondsAboveZero(count);
  check.note('timeoutSeconds', 'became a day, as a check must have a limit');
  return '1d';
}

function convertProbe(check: Fields, ports: readonly JobPort[], isInside: boolean): JobHealthCheck {
  const [known, byMesos, protocol] = PROTOCOL.exec(check.text('protocol')?.toUpperCase() ?? 'HTTP') ?? [];
  if (known === undefined) check.invalid('protocol', 'must be HTTP, HTTPS, TCP, one of them after MESOS_, or COMMAND');
  if (check.text('ipProtocol')?.toLowerCase() === 'ipv6') check.unsupported('ipProtocol', 'checks use IPv4');
  check.leaveOut('ignoreHttp1xx', 'Mesos waits for the final answer');
  const path = check.text('path') ?? '/';
  if (protocol === undefined) {
    check.skip('port', 'portIndex');
    const isText = typeof check.raw('command') === 'string';
    return { command: (isText ? check.text('command') : check.map('command').text('value')) ?? '' };
  }
  check.leaveOut('command', 'this is not a COMMAND check');
  if (!byMesos) check.note([], 'Mesos runs it on the agent, so the task must also answer on 127.0.0.1');
  const port = probedPort(check, ports, !byMesos && isInside);
  if (protocol === 'TCP') return { tcp: { port } };
  return { http: { port, path: path.replace(/^\/?/, '/'), scheme: protocol === 'HTTPS' ? 'https' : undefined } };
}

/** Marathon's own checks come from outside, so their number is a host port. Mesos' run inside the container. */
function probedPort(check: Fields, ports: readonly JobPort[], meansHostPort: boolean): string | number {
  const [number, index = 0] = [check.number('port'), check.number('portIndex')];
  if (number) return (meansHostPort ? ports.find(({ port }) => port === number)?.name : undefined) ?? number;
  const name = ports[index]?.name;
  if (name === undefined) check.invalid('portIndex', `is ${index}, but the app has no such port`);
  return name ?? '';
}
