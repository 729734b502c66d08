import fc from 'fast-check';
import { expect, it } from 'vitest';
import { redactJob } from '../src/index.js';
import { job } from './support.js';

const shown = (uri: string) => redactJob(job({ uris: [uri] })).uris![0];

it.each([
  ['https://deploy:Tr0ub4dor?3@repo.invalid/a.tgz', 'https://[hidden]@repo.invalid/a.tgz'],
  ['https://deploy:a#b@repo.invalid/a.tgz?sig=c', 'https://[hidden]@repo.invalid/a.tgz?[hidden]'],
  ['s3a://key:a/b//c@d@bucket/a.tgz', 's3a://[hidden]@bucket/a.tgz'],
  ['https://token@repo.invalid/a.tgz', 'https://[hidden]@repo.invalid/a.tgz'],
  ['deploy:a//b@repo.invalid/a.tgz', '[hidden]@repo.invalid/a.tgz'],
  ['https://deploy:123?4@repo.invalid/a.tgz', 'https://[hidden]'],
  ['https://repo.invalid:8443/a.tgz?user=a@b&token=c', 'https://[hidden]'],
  ['https://repo.invalid/a.tgz#token=a', 'https://repo.invalid/a.tgz#[hidden]'],
  ['https://repo.invalid/a.tgz;session=a', 'https://repo.invalid/a.tgz;[hidden]'],
  ['https://[::1]:8443/a.tgz', 'https://[::1]:8443/a.tgz'],
  ['/srv/files/a.tgz', '/srv/files/a.tgz'],
])('shows %s as %s', (uri, expected) => {
  expect(shown(uri)).toBe(expected);
});

it('shows no part of a login or a query, whatever they hold', () => {
  const secret = fc.string({ unit: fc.constantFrom(...'Z9?#/@:;&=%[ \n', '//'), maxLength: 8 });
  const login = fc.oneof(
    fc.constant(''),
    fc.tuple(secret, secret).map(([name, word]) => `${name}:${word}@`),
  );
  const query = fc.oneof(
    fc.constant(''),
    secret.map((text) => `?${text}`),
  );
  const property = fc.property(login, fc.constantFrom('host', 'host:80', '[::1]'), query, (before, host, after) => {
    expect(shown(`https://${before}${host}/a${after}`)).not.toMatch(/[Z9]/);
  });
  fc.assert(property, { seed: 20_260_101, numRuns: 3000 });
});

it('hides a login in a command, and the query of a health check', () => {
  const fetch = 'curl https://deploy:hunter2@repo.invalid/a && curl http://localhost/b?c';
  const overrides = {
    0: { command: ['sh', '-c', fetch], healthCheck: { http: { port: 80, path: '/up?token=hunter2' } } },
    1: { args: ['--db=postgres://app:hunter2@db/app'], container: { image: 'app' } },
  };
  const redacted = redactJob(job({ command: fetch, healthCheck: { command: fetch }, overrides }));
  expect(JSON.stringify(redacted)).not.toContain('hunter2');
  expect(redacted.command).toBe('curl https://[hidden]@repo.invalid/a && curl http://localhost/b?c');
});
