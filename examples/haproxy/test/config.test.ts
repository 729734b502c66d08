import { lookup } from 'node:dns/promises';
import { expect, test, vi } from 'vitest';
import { proxiesOf } from '../config.js';

vi.mock('node:dns/promises', () => ({ lookup: vi.fn() }));

async function serversOf(hosts, dns) {
  vi.mocked(lookup).mockImplementation(async (host) => {
    if (dns[host]) return { address: dns[host] };
    throw Object.assign(new Error('No answer'), { code: 'EAI_AGAIN' });
  });
  const ports = [{ name: 'http', servicePort: 10_080, labels: {} }];
  const endpoints = hosts.map((host) => ({ host, ports: { http: 80 } }));
  return (await proxiesOf([{ job: 'web', ports, endpoints }]))[0].servers;
}

test('a host keeps its last good address for as long as it has endpoints', async () => {
  vi.spyOn(console, 'error').mockReturnValue();
  expect(await serversOf(['a', 'b'], { a: '127.0.0.2' })).toEqual(['127.0.0.2:80']);
  expect(await serversOf(['a', 'b'], { b: '127.0.0.3' })).toEqual(['127.0.0.2:80', '127.0.0.3:80']);
  expect(await serversOf(['a', 'b'], {})).toEqual(['127.0.0.2:80', '127.0.0.3:80']);
  expect(await serversOf(['a'], { a: '127.0.0.4' })).toEqual(['127.0.0.4:80']);
  expect(await serversOf(['a', 'b'], {})).toEqual(['127.0.0.4:80']);
});
