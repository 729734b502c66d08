// Tokens, secrets and certificates, saved in the ways that people save them.
import { generateKeyPairSync, X509Certificate } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { makeCertificates } from '@paceline/testkit/certificates';
import { fileWith, temporaryDir } from '@paceline/testkit/temporary';
import { parseClientToken } from '../../src/common/token-text.js';
import { parseTokens } from '../../src/server/api/tokens.js';
import { loadSettings } from '../../src/server/settings/load.js';
import { loadApiSecrets, loadPeerSecrets } from '../../src/server/settings/secrets.js';

const [A, B] = ['hunter2-aaaaaaaaaaaa', 'hunter2-bbbbbbbbbbbb'];
const api = async (flags) => loadApiSecrets(await loadSettings({ flags, env: {} }), {});

async function expectRefusal(read, expected) {
  const { message } = await Promise.resolve()
    .then(read)
    .catch((error) => error);
  expect(message).toMatch(expected);
  expect(message).not.toContain('hunter2');
}

describe("the scheduler's tokens", () => {
  const clean = `ops:admin:${A}\nbot:read:${B}\n`;
  const read = async (content) => (await api({ tokensFile: fileWith(content) })).tokens;

  it.each([
    ['CR line ends', clean.replaceAll('\n', '\r')],
    ['UTF-16', Buffer.from(`\ufeff${clean}`, 'utf16le')],
    ['a comment in Latin-1', Buffer.from(`# André, ops\n${clean}`, 'latin1')],
    ['tabs and no-break spaces', `\tops:\u00a0admin\t:\t${A}\u00a0# on call\nbot:read:${B}`],
    ['quotes', `"ops:admin:${A}" \r\nbot:read:“${B}”`],
    ['marks that nobody sees', `ops:admin:${A}\u200b\n\ufeffbot:read:${B}\n\x1a`],
  ])('are the same with %s', async (_name, content) => {
    expect(await read(content)).toEqual(parseTokens(clean, ''));
  });

  it.each([
    [Buffer.from(clean, 'utf16le'), /may be UTF-16/],
    [clean.replace('\n', ''), /line 1: the token runs into another entry/],
    [`${clean}ci:write:${A}`, /line 3: .*neither admin nor read/],
    [`Ann Lee:admin:${A}`, /line 1: .*A name has/],
    [`// ours\n${clean}`, /line 1: start a comment with #/],
    [`\`\`\`\n${clean}`, /line 1: .*code fence/],
    ['ops:admin:${OPS_TOKEN_FROM_VAULT}', /placeholder/],
    [`ops:admin:${A.replace('-', '–')}`, /not ASCII/],
  ])('are refused with the cause (%#)', (content, expected) => expectRefusal(() => read(content), expected));

  it('names a folder', () => expectRefusal(() => api({ tokensFile: temporaryDir() }), /it is a folder/));
});

describe("a client's token", () => {
  it.each([
    `${A}\r`,
    `# prod\n\n ${A} # mine\n`,
    `"${A}"`,
    `ops:admin:${A}`,
    `Bearer ${A}`,
    `export PACELINE_TOKEN='${A}'`,
  ])('is found in %j', (text) => expect(parseClientToken(text, 'file')).toBe(A));

  it('may start with # and hold a colon', () => expect(parseClientToken(`#a:${A}\n`, 'file')).toBe(`#a:${A}`));

  it.each([
    [`ops:admin:${A}\nbot:read:${B}`, /line 2: there is more than one token/],
    [`ops:admin:${A},bot:read:${B}`, /line 1: there is more than one token/],
    ['# none yet\n', /holds no token/],
    [`token ${A}`, /has a space/],
  ])('is refused in %j', (text, expected) => expectRefusal(() => parseClientToken(text, 'file'), expected));
});

describe('a secret for Mesos', () => {
  async function read(content) {
    const settings = await loadSettings({ flags: { principal: 'p', masterSecretFile: fileWith(content) }, env: {} });
    return (await loadPeerSecrets('master', settings, {})).credentials.secret;
  }

  it('keeps every character but those around it', async () => {
    expect(await read('\n\u00a0a "b"#é\u200b\r')).toBe('a "b"#é');
  });

  it.each([
    [`"${A}"`, /quotes/],
    [`${A} # mine`, /a comment/],
    [`# mine\n${A}`, /no comment/],
    [`p ${A}`, /principal's name/],
    [Buffer.from(`${A}é`, 'latin1'), /not UTF-8/],
  ])('is refused with the cause (%#)', (content, expected) => expectRefusal(() => read(content), expected));
});

describe('a certificate and its key', () => {
  const { cert, key } = makeCertificates();
  const read = async (...pair) => (await api({ tlsCert: fileWith(pair[0]), tlsKey: fileWith(pair[1]) })).tls;

  it.each([
    ['CR line ends', (pem) => pem.replaceAll('\n', '\r')],
    ['an indent and blank lines', (pem) => pem.replace(/^.+/gm, '  $& \n')],
  ])('are the same with %s', async (_name, save) => {
    expect(await read(save(cert), save(key))).toEqual({ cert, key });
  });

  const { privateKey: other } = generateKeyPairSync('ed25519');
  const pem = { type: 'pkcs8', format: 'pem' };
  it.each([
    [new X509Certificate(cert).raw, key, /binary form such as DER/],
    [key, cert, /holds no PEM certificate/],
    [cert, other.export(pem), /not that of the first certificate/],
    [cert, other.export({ ...pem, cipher: 'aes-128-cbc', passphrase: 'x' }), /has a passphrase/],
  ])('are refused with the cause (%#)', (first, second, expected) =>
    expectRefusal(() => read(first, second), expected),
  );
});
