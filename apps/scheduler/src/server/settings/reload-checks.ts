// What a reload may not do, though a start may: a slip in a file must not open the API, or shut every client out.
import { UserError } from '../../common/errors.js';
import { checkDates } from './certificates.js';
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
