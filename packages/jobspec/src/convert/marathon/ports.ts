import { isDeepStrictEqual } from 'node:util';
import { mapsPorts, type ContainerSpec } from '@paceline/taskbuilder';
import type { JobPort } from '../../job-spec.js';
import { MAX_PORTS } from '../../limits.js';
import { unlessEmpty, withoutUndefined } from '../../plain-data.js';
import type { Fields } from '../fields.js';
import { checkRoutingLabels, servicePortsByLabel } from './routing.js';

/** One entry of `portDefinitions` or `portMappings`. */
export interface DeclaredPort extends Omit<JobPort, 'name' | 'env'> {
  readonly name?: string;
  /** The `n` of its variable `PORT_n`. */
  readonly declared?: number;
}

const DEFAULT_PORT: DeclaredPort = { name: 'default' };

/** In Marathon's order, by which variables and health checks count. */
export function convertPorts(app: Fields, container: ContainerSpec | undefined): DeclaredPort[] {
  const definitions = convertDefinitions(app);
  const holders = [app.map('container'), app.map('container').map('docker')];
  let ports = definitions ?? [DEFAULT_PORT];
  if (mapsPorts(container)) {
    const mappings = convertMappings(holders, container?.network === 'bridge');
    // Marathon adds a mapping for each definition beyond them.
    const added = definitions?.slice(mappings.length).map(({ servicePort }) => ({ servicePort })) ?? [];
    ports = [...mappings, ...added];
  } else {
    for (const holder of holders) holder.leaveOut('portMappings', "Marathon ignores them on the host's network");
  }
  if (ports.length > MAX_PORTS) app.invalid('ports', `must number at most ${MAX_PORTS}`);
  const byLabel = servicePortsByLabel(app, ports.length);
  return ports
    .slice(0, MAX_PORTS)
    .map((port, index) => ({ ...port, servicePort: byLabel.get(index) ?? port.servicePort }));
}

/** A number here is the service port. Only with `requirePorts` is it the host port as well. */
function convertDefinitions(app: Fields): DeclaredPort[] | undefined {
  const isRequired = app.flag('requirePorts');
  const numbered = (number: number | undefined): DeclaredPort =>
    number ? { port: isRequired ? number : undefined, servicePort: number, declared: number } : {};
  const older = app.texts('ports').map(Number);
  if (older.some(Number.isNaN)) app.invalid('ports', 'must be a list of numbers');
  const definitions = app
    .maps('portDefinitions')
    .map((each) => ({ ...numbered(each.number('port')), ...describe(each) }));
  if (app.has('portDefinitions')) return definitions;
  return app.has('ports') ? older.map(numbered) : undefined;
}

function convertMappings(holders: readonly Fields[], isBridge: boolean): DeclaredPort[] {
  if (!holders.some((holder) => holder.has('portMappings'))) return isBridge ? [DEFAULT_PORT] : [];
  const [mappings = [], older] = holders.map((each) => readMappings(each, isBridge)).filter((list) => list.length > 0);
  if (!older) return mappings;
  // Either list may spell out what the other leaves to Marathon, such as a service port.
  const joined = (first: DeclaredPort[], second: DeclaredPort[]): DeclaredPort[] =>
    first.map((mapping, index) => ({ ...second[index], ...mapping }));
  if (isDeepStrictEqual(joined(mappings, older), joined(older, mappings))) return joined(mappings, older);
  holders[1]?.unsupported('portMappings', 'they differ from container.portMappings. Keep one of the two lists');
  return mappings;
}

function readMappings(holder: Fields, isBridge: boolean): DeclaredPort[] {
  return holder.maps('portMappings').map((mapping) => {
    const [hostPort, containerPort] = [mapping.number('hostPort'), mapping.number('containerPort') || undefined];
    if (hostPort === undefined && !isBridge) {
      mapping.unsupported([], "a port on the container's own address alone is not supported. Give it hostPort 0");
    }
    mapping.skip('networkNames');
    const port = hostPort || undefined;
    const servicePort = mapping.number('servicePort') || undefined;
    return withoutUndefined({
      port,
      containerPort,
      servicePort,
      declared: containerPort ?? port,
      ...describe(mapping),
    });
  });
}

function describe(port: Fields): DeclaredPort {
  const given = port.text('protocol')?.toLowerCase().replaceAll(' ', '') ?? 'tcp';
  const protocol = (['udp', 'udp,tcp'] as const).find((each) => each === given.replace('tcp,udp', 'udp,tcp'));
  if (protocol === undefined && given !== 'tcp') port.invalid('protocol', 'must be tcp, udp or udp,tcp');
  checkRoutingLabels(port);
  return { name: port.text('name'), protocol, labels: unlessEmpty(port.textMap('labels')) };
}
