// Keeps the tab with the leader. Behind a proxy the tab stays where it is, since the proxy finds the leader.
import { PEERS_HEADER, type SchedulersView } from '@paceline/api';
import { useEffect, useState } from 'preact/hooks';
import { api } from './api.js';
import { moveTo, prepareToMove, wouldLoseWork } from './handoff.js';

const WATCH_MS = 1000;
const SILENCE_MS = 2000;

/** Another scheduler that the tab should be at, and has not gone to. */
export interface Elsewhere {
  readonly origin: string;
  /** The move would lose something. */
  readonly isPutOff: boolean;
}

interface Lookout {
  readonly leader?: string | undefined;
  /** The schedulers that the tab may go to, and so the only ones that may get its token. */
  readonly peers: readonly string[];
}

export function useTakeover(): Elsewhere | undefined {
  const [elsewhere, setElsewhere] = useState<Elsewhere>();
  useEffect(() => {
    const stopping = new AbortController();
    void follow(setElsewhere, stopping.signal);
    return () => stopping.abort();
  }, []);
  return elsewhere;
}

/** It goes on in a hidden tab, which could otherwise miss every scheduler that it knows being replaced. */
async function follow(report: (elsewhere: Elsewhere | undefined) => void, signal: AbortSignal): Promise<void> {
  let known: Lookout = { peers: [] };
  while (!signal.aborted) {
    const seen = await lookAround().catch(() => undefined);
    known = seen ?? known;
    // A standby will do when our own scheduler is dead, since the page goes on from there.
    const isDead = !seen && known.peers.length > 0 && !(await isAlive());
    const wanted = isDead ? known.peers : known.peers.filter((peer) => peer === seen?.leader);
    const isPutOff = wanted.length > 0 && wouldLoseWork();
    for (const origin of isPutOff ? [] : wanted) if (await moveTo(origin)) return;

    const origin = isPutOff ? wanted[0] : seen?.leader;
    report(origin === undefined ? undefined : { origin, isPutOff });
    await new Promise((resolve) => setTimeout(resolve, WATCH_MS));
  }
}

async function lookAround(): Promise<Lookout | undefined> {
  const reply = await api.open('listSchedulers', { signal: AbortSignal.timeout(SILENCE_MS) });
  const { schedulers, leaderUrl, problem } = (await reply.json()) as SchedulersView;
  const self = schedulers.find(({ isSelf }) => isSelf);
  // While the store is down, the others cannot be listed, and the last list stands.
  if (!self || problem !== undefined) return undefined;
  const isElsewhere = (url: string): boolean => url !== self.url && originOf(url) !== location.origin;
  const others = schedulers.filter(({ url, role }) => isElsewhere(url) && role !== 'stopping');
  const peers = isDirect(new URL(self.url), reply.headers) ? others.map(({ url }) => originOf(url)) : [];
  if (peers.length > 0) prepareToMove();
  return { peers, leader: leaderUrl !== undefined && isElsewhere(leaderUrl) ? originOf(leaderUrl) : undefined };
}

/** The tab is at the advertised address, or at another name of it. A proxy's client is not sent the header. */
function isDirect({ protocol, port, hostname }: URL, headers: Headers): boolean {
  const isSameDoor = protocol === location.protocol && port === location.port && location.pathname === '/';
  return isSameDoor && (hostname === location.hostname || headers.has(PEERS_HEADER));
}

function originOf(url: string): string {
  return new URL(url).origin;
}

function isAlive(): Promise<boolean> {
  return api.call('checkHealth', { signal: AbortSignal.timeout(SILENCE_MS) }).then(
    () => true,
    () => false,
  );
}
