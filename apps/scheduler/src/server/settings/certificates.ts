// Certificates and keys in PEM files, and their dates.
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { createSecureContext } from 'node:tls';
import { messageOf } from '@paceline/mesos/errors';
import { UserError } from '../../common/errors.js';
import { readFileOf } from '../../common/read-file.js';
import { linesOf } from '../../common/saved-text.js';

export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

/** A file, and the flag that names it. */
type NamedFile = readonly [flag: string, file: string];

export interface CertificateFacts {
  readonly subject: string;
  readonly expiresAt: string;
  /** SHA-256, as `openssl x509 -fingerprint -sha256` prints it. */
  readonly fingerprint: string;
}

/** Node's TLS would pass over a file with no certificate in it, and then trust nobody. */
export async function readCertificates([flag, file]: NamedFile): Promise<string> {
  const pem = await readPem([flag, file]);
  try {
    if (certificatesIn(pem).length > 0) return pem;
  } catch {
    throw new UserError(`${file}, the file of ${flag}, holds a damaged certificate. Copy it again, whole.`);
  }
  throw new UserError(`${file}, the file of ${flag}, holds no PEM certificate, from its BEGIN line to its END line.`);
}

export async function readKeyPair(certFile: NamedFile, keyFile: NamedFile): Promise<KeyPair> {
  const pair = { cert: await readCertificates(certFile), key: await readPem(keyFile) };
  const refusal = (cause: string): UserError =>
    new UserError(`${certFile[1]} and ${keyFile[1]} must be a PEM certificate and its own key: ${cause}`);
  if (pair.key.includes('ENCRYPTED')) throw refusal('the key has a passphrase. Remove that with "openssl pkey".');
  if (!pair.key.includes('PRIVATE KEY-----')) throw refusal('the second file holds no private key.');
  try {
    // TLS itself notices a wrong key only if it is of the same type as the right one.
    if (!new X509Certificate(pair.cert).checkPrivateKey(createPrivateKey(pair.key))) {
      throw new Error('the key is not that of the first certificate in the file.');
    }
    createSecureContext(pair);
  } catch (error) {
    throw refusal(messageOf(error));
  }
  return pair;
}

/** OpenSSL reads neither CR line ends nor a block that was pasted with its indent. */
async function readPem([flag, file]: NamedFile): Promise<string> {
  const text = await readFileOf(flag, file);
  // Each DER file starts a sequence with this byte, and goes on with others that are not text.
  if (/^0[^ -~\s]/.test(text)) {
    throw new UserError(
      `${file}, the file of ${flag}, is in a binary form such as DER or PKCS #12. Convert it to PEM.`,
    );
  }
  const lines = linesOf(text, file).map((line) => line.trim());
  return lines.join('\n').replace(/\n{2,}/g, '\n');
}

function certificatesIn(pem: string): X509Certificate[] {
  const blocks = pem.match(/-----BEGIN ((?:TRUSTED )?CERTIFICATE)-----[^-]+-----END \1-----/g) ?? [];
  return blocks.map((block) => new X509Certificate(block));
}

/** Further up than the issuer, a chain often carries an old root that clients pass over. */
function ownAndIssuers(chain: string): { own: X509Certificate; issuers: X509Certificate[] } {
  const own = new X509Certificate(chain);
  return { own, issuers: certificatesIn(chain).filter((other) => own.checkIssued(other)) };
}

/** When clients stop accepting the chain, in milliseconds since 1970. Its issuer may expire before it does. */
export function expiryOf(chain: string): number {
  const { own, issuers } = ownAndIssuers(chain);
  const endOf = ({ validTo }: X509Certificate): number => Date.parse(validTo);
  return Math.min(endOf(own), issuers.length > 0 ? Math.max(...issuers.map(endOf)) : Infinity);
}

export function factsOf(chain: string): CertificateFacts {
  const own = new X509Certificate(chain);
  // Despite its type, the subject is undefined if the certificate has only alternative names.
  const names = [own.subject as string | undefined, own.subjectAltName].filter(Boolean);
  const subject = names.join(', ').replaceAll('\n', ', ');
  return { subject, expiresAt: new Date(expiryOf(chain)).toISOString(), fingerprint: own.fingerprint256 };
}

export function checkDates(chain: string, file: string, nowMs: number): void {
  const faultOf = ({ validFrom, validTo }: X509Certificate): string | undefined => {
    if (Date.parse(validTo) < nowMs) return `expired on ${validTo}`;
    return Date.parse(validFrom) > nowMs ? `is not valid until ${validFrom}` : undefined;
  };
  const { own, issuers } = ownAndIssuers(chain);
  const ownFault = faultOf(own);
  if (ownFault) throw new UserError(`The certificate in ${file} ${ownFault}. Give one that is valid today.`);
  const issuerFaults = issuers.map(faultOf);
  if (issuerFaults.length > 0 && !issuerFaults.includes(undefined)) {
    throw new UserError(`The issuer's certificate in ${file} ${String(issuerFaults[0])}. Give a chain that is valid.`);
  }
}
