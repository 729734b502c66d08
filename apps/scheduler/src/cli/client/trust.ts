// Which addresses may get the token, of those that a scheduler names and the user did not.
import { ApiError } from '@paceline/api';

/** Wider than loopback, since `0.0.0.0`, `[::]` and names under `localhost` lead here too. A URL writes each in one form. */
function isThisMachine({ hostname }: URL): boolean {
  return /^((.+\.)?localhost\.?|127(\.\d+){3}|0\.0\.0\.0|\[::1?\]|\[::ffff:7f..:\w+\])$/.test(hostname);
}

/** Says why the request may not go from one to the other, if so. */
function dangerOf(from: URL, to: URL): string | undefined {
  if (to.protocol !== 'https:' && to.protocol !== from.protocol) {
    return 'where the request would travel without TLS. Have the leader advertise an https URL';
  }
  if (isThisMachine(to) && !isThisMachine(from)) {
    return "which from here is this machine, and not the leader's. Give the leader an --advertise-url";
  }
  return undefined;
}

export function checkRedirect(from: URL, to: URL): void {
  const danger = dangerOf(from, to);
  if (danger === undefined) return;
  throw new ApiError('insecure-redirect', `${from.origin} names ${to.origin} as the leader, ${danger}.`);
}

/** Those of its peers that can stand in for the scheduler at `address`, which calls itself `advertised`. */
export function peersToLearn(address: string, advertised: string, peers: readonly string[]): string[] {
  const [from, own] = [new URL(address), URL.parse(advertised)];
  // Its host may have many names. Another port, scheme or path means a proxy or a tunnel, which the user chose.
  if (from.pathname !== '/' || from.port !== own?.port || from.protocol !== own.protocol) return [];
  return peers.flatMap((peer) => {
    const to = URL.parse(peer);
    if (!to || dangerOf(from, to) !== undefined) return [];
    // A token that has stayed on this machine, or inside a tunnel, does not start to cross the network in the clear.
    return to.protocol === 'http:' && isThisMachine(from) && !isThisMachine(to) ? [] : to.origin;
  });
}
