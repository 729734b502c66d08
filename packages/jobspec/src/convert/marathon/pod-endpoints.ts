// The ports of a pod. Every container is told of all of them.
import type { ContainerSpec } from '@paceline/taskbuilder';
import type { JobPort } from '../../job-spec.js';
import { unlessEmpty } from '../../plain-data.js';
import type { Fields } from '../fields.js';
import { checkRoutingLabels } from './routing.js';

export interface Endpoint {
  readonly port: JobPort;
  /** Those whose value is known before the launch. */
  readonly variables: readonly (readonly [name: string, value: string])[];
}

/** `network` is undefined for the host's. */
export function convertEndpoint(endpoint: Fields, network: ContainerSpec['network']): Endpoint {
  const name = endpoint.text('name') ?? '';
  if (name === '') endpoint.invalid('name', 'is missing');
  const [hostPort, declared] = [endpoint.number('hostPort'), endpoint.number('containerPort')];
  if (hostPort === undefined && network === 'user')
    endpoint.unsupported([], "a port on the container's own address alone is not supported. Give it hostPort 0");
  endpoint.skip('networkNames');
  checkRoutingLabels(endpoint);

  const suffix = name.toUpperCase().replace(/\W+/g, '_');
  const containerPort = (network && declared) || undefined;
  const fixed = [...(declared ? ['EP_CONTAINER'] : []), ...(containerPort ? ['ENDPOINT'] : [])];
  return {
    port: {
      name,
      port: hostPort || undefined,
      containerPort,
      protocol: protocolOf(endpoint),
      env: [...(containerPort ? [] : [`ENDPOINT_${suffix}`]), `EP_HOST_${suffix}`],
      labels: unlessEmpty(endpoint.textMap('labels')),
    },
    variables: fixed.map((prefix) => [`${prefix}_${suffix}`, String(declared)]),
  };
}

function protocolOf(endpoint: Fields): JobPort['protocol'] {
  const given = new Set(endpoint.texts('protocol').map((word) => word.toLowerCase()));
  const hasUdp = given.delete('udp');
  if (given.size > Number(given.has('tcp'))) endpoint.note('protocol', 'any other than udp became tcp');
  if (!hasUdp) return undefined;
  return given.size > 0 ? 'udp,tcp' : 'udp';
}
