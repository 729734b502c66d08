import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** A new private CA, and a key and certificate for these names that serve a server or a client, all as PEM text. */
export function makeCertificates(names = 'DNS:localhost,IP:127.0.0.1') {
  const folder = mkdtempSync(join(tmpdir(), 'paceline-certificates-'));
  const read = (file) => readFileSync(join(folder, file), 'utf8');
  const issue = (name, ...more) =>
    execFileSync(
      'openssl',
      [
        ...['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1', '-nodes', '-days', '2'],
        ...['-subj', `/CN=Paceline test ${name}`, '-keyout', `${name}.key`, '-out', `${name}.pem`, ...more],
      ],
      { cwd: folder, stdio: 'pipe' },
    );
  try {
    issue('ca');
    issue(
      'server',
      ...['-CA', 'ca.pem', '-CAkey', 'ca.key'],
      ...['-addext', 'basicConstraints=CA:FALSE', '-addext', `subjectAltName=${names}`],
    );
    return { ca: read('ca.pem'), cert: read('server.pem'), key: read('server.key') };
  } finally {
    rmSync(folder, { recursive: true });
  }
}
