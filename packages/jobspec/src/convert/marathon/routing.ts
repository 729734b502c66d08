// The addresses that an app has, or calls, only because tools around Marathon read its apps.
import type { Fields } from '../fields.js';

const PORT_LABEL = /^HAPROXY_(0|[1-9]\d*)_PORT$/;
const VIP_LABEL = /^vip(_|\d|$)/i;
const MAX_PORT = 65_535;
const USE_ENDPOINTS = 'a load balancer that reads GET /v1/endpoints';
const THEN_LOSSY = 'Then convert with --lossy, which keeps';

const ROUTERS: readonly (readonly [label: RegExp, reader: string])[] = [
  [/^HAPROXY_/, 'marathon-lb'],
  [/^traefik\./i, "Traefik's Marathon provider"],
  [/^DCOS_SERVICE_(PORT_INDEX|SCHEME)$/, 'the Admin Router of DC/OS'],
  [/^consul$/, 'marathon-consul'],
];

/** A name in one of these stands for an app of Marathon's, or for a virtual address. `marathon.mesos` is Marathon. */
const DOMAINS =
  /\.(l4lb\.thisdcos\.directory|marathon\.(?:(?:agent|auto|container)ip\.dcos\.thisdcos\.directory|(?:slave\.)?mesos|l4lb))(?![\w-]|\.\w)/i;

/** The ports that marathon-lb listens on in place of the service ports, by the index of the app's port. */
export function servicePortsByLabel(app: Fields, portCount: number): Map<number, number> {
  const labels = app.map('labels');
  const servicePorts = new Map<number, number>();
  for (const key of labels.keys) {
    const index = PORT_LABEL.exec(key)?.[1];
    if (index === undefined) continue;
    const port = Number(/^\s*\d+\s*$/.exec(labels.text(key) ?? '')?.[0] ?? 0);
    if (port < 1 || port > MAX_PORT) labels.unsupported(key, `it must be a port from 1 to ${MAX_PORT}`);
    else if (Number(index) >= portCount) labels.unsupported(key, 'the app has no such port. Add one, or remove this');
    else servicePorts.set(Number(index), port);
  }
  return servicePorts;
}

/** For the app, and for each of its ports. */
export function checkRoutingLabels(holder: Fields): void {
  const labels = holder.map('labels');
  const isTurnedOff = (key: string): boolean => key.startsWith('traefik.') && labels.text('traefik.enable') === 'false';
  const keys = labels.keys.filter((key) => !PORT_LABEL.test(key) && !isTurnedOff(key));
  for (const [pattern, reader] of ROUTERS) {
    const found = keys.filter((key) => pattern.test(key));
    if (found.length === 0) continue;
    const cause = `${reader} reads ${found.join(', ')} only from Marathon, so it would send the job no traffic`;
    holder.unsupported('labels', `${cause}. Set up the same routes in ${USE_ENDPOINTS}. ${THEN_LOSSY} the labels`);
  }
  for (const key of keys.filter((each) => VIP_LABEL.test(each))) {
    const cause = 'the job would not keep this virtual address';
    const remedy = `Give the port a servicePort, and point its clients at ${USE_ENDPOINTS}`;
    labels.unsupported(key, `${cause}. ${remedy}. ${THEN_LOSSY} the label`);
  }
}

/** The message names only the domain, since the text around it may be a password. */
export function checkCalledNames(owner: Fields, keys: readonly string[], mapKeys: readonly string[] = []): void {
  const check = (holder: Fields, key: string): void => {
    const domain = DOMAINS.exec(JSON.stringify(holder.raw(key) ?? ''))?.[1];
    if (domain === undefined) return;
    const cause = `it uses a name in ${domain}, which stops working when the app behind it leaves Marathon`;
    const remedy = `Use that app's servicePort on ${USE_ENDPOINTS}. If that app stays, --lossy keeps the name`;
    holder.unsupported(key, `${cause}. ${remedy}`);
  };
  for (const key of keys) check(owner, key);
  for (const holder of mapKeys.map((key) => owner.map(key))) for (const key of holder.keys) check(holder, key);
}
