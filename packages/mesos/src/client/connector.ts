import { createSecureContext, type SecureContext } from 'node:tls';
import { buildConnector } from 'undici';
import { MesosError, messageOf } from '../errors.js';
import { fallbackLookup } from '../locate/fallback-lookup.js';
import type { MasterLocator } from '../locate/locator.js';
import { asksForTls, type ConnectionOptions } from './http.js';

const CONNECT_TIMEOUT_MS = 5000;

export type Connector = buildConnector.connector;

/** The connections that one connector opens share parsed certificates and TLS sessions. */
export function createConnector(options: ConnectionOptions, locator?: Pick<MasterLocator, 'ipOf'>): Connector {
  return buildConnector({
    timeout: CONNECT_TIMEOUT_MS,
    lookup: fallbackLookup((hostname) => locator?.ipOf?.(hostname)),
    ...(asksForTls(options) && { secureContext: secureContextOf(options) }),
  });
}

function secureContextOf({ ca, clientCertificate }: ConnectionOptions): SecureContext {
  try {
    return createSecureContext({ ca, cert: clientCertificate?.cert, key: clientCertificate?.key });
  } catch (cause) {
    const message = `clientCertificate must be a PEM certificate and its own key, and ca must be PEM: ${messageOf(cause)}`;
    throw new MesosError('bad-option', message, { cause });
  }
}
