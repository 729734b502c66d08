import dns from 'node:dns';
import { isIP, type LookupFunction } from 'node:net';

/** Less than the time allowed for connecting, which a silent name server would otherwise use up. */
const PATIENCE_MS = 2000;
/** A name that failed is not asked for again this long, so that each new connection need not wait for it. */
const FAILURE_MEMORY_MS = 60_000;

/**
 * Looks a name up as usual, and takes the address from `ipOf` if that fails or is slow. The URL keeps the name, so TLS
 * is still verified against it.
 */
export function fallbackLookup(ipOf: (hostname: string) => string | undefined): LookupFunction {
  const failedUntilMs = new Map<string, number>();
  return (hostname, options, callback) => {
    const address = ipOf(hostname);
    if (address === undefined) {
      dns.lookup(hostname, options, callback);
      return;
    }
    const answerWithIp = (): void => {
      const family = isIP(address);
      callback(null, options.all ? [{ address, family }] : address, family);
    };
    if (performance.now() < (failedUntilMs.get(hostname) ?? 0)) {
      process.nextTick(answerWithIp);
      return;
    }
    let hasFailed = false;
    const fail = (): void => {
      hasFailed = true;
      failedUntilMs.set(hostname, performance.now() + FAILURE_MEMORY_MS);
      answerWithIp();
    };
    const timer = setTimeout(fail, PATIENCE_MS);
    dns.lookup(hostname, options, (error, found, family) => {
      if (hasFailed) return;
      clearTimeout(timer);
      if (error) fail();
      else callback(null, found, family);
    });
  };
}
