// What a reload may not do, though a start may: a slip in a file must not open the API, or shut every client out.
import { X509Certificate } from 'node:crypto';
import { UserError } from '../../common/errors.js';
import type { ApiSecrets } from './secrets.js';
import type { Settings } from './table.js';

export interface Configuration {
  readonly settings: Settings;
  readonly secrets: ApiSecrets;
}

export function checkReload(current: Configuration, next: Configuration, nowMs: number): void {
  const hasTokens = ({ secrets }: Configuration): boolean => secrets.tokens.length > 0;
  if (hasTokens(current) && !hasTokens(next)) {
    throw new UserError(
      'The new settings name no tokens, which would switch authentication off. Set tokensFile again, or restart.',
    );
  }
  if (!hasTokens(next) && next.settings.allowAnonymous && !current.settings.allowAnonymous) {
    throw new UserError('allowAnonymous would switch authentication off, which only a restart can do.');
  }
  // The certificate in use may have expired too, and that must not keep a token from being revoked.
  const cert = next.secrets.tls?.cert;
  if (cert !== undefined && cert !== current.secrets.tls?.cert) checkDates(cert, String(next.settings.tlsCert), nowMs);
}

function checkDates(chain: string, file: string, nowMs: number): void {
  const faultOf = ({ validFrom, validTo }: X509Certificate): string | undefined => {
    if (Date.parse(validTo) < nowMs) return `expired on ${validTo}`;
    return Date.parse(validFrom) > nowMs ? `is not valid until ${validFrom}` : undefined;
  };
  const own = new X509Certificate(chain);
  const ownFault = faultOf(own);
  if (ownFault) throw new UserError(`The certificate in ${file} ${ownFault}. Give one that is valid today.`);

  // Further up, a chain often carries an old root that clients pass over.
  const issuerFaults = (chain.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [])
    .map((pem) => new X509Certificate(pem))
    .filter((other) => own.checkIssued(other))
    .map(faultOf);
  if (issuerFaults.length > 0 && !issuerFaults.includes(undefined)) {
    throw new UserError(`The issuer's certificate in ${file} ${String(issuerFaults[0])}. Give a chain that is valid.`);
  }
}
