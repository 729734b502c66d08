import fc from 'fast-check';
import { expect, it } from 'vitest';
import { AnswerReader } from '../src/client/answer-reader.js';

const ACCEPTED = 'HTTP/1.1 202 Accepted\r\nDate: Tue, 01 Jan 2030 00:00:00 GMT\r\nContent-Length: 0\r\n\r\n';
const sized = (body) => `HTTP/1.1 400 Bad Request\r\nContent-Length: ${body.length}\r\n\r\n${body}`;
const ANSWERS = [
  ...Array(4).fill([ACCEPTED, [{ status: 202, body: '' }]]),
  [ACCEPTED.replace(':00 GMT', ':01 GMT'), [{ status: 202, body: '' }]],
  ['HTTP/1.1 202 Accepted\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n', [{ status: 202, body: '' }]],
  ['HTTP/1.1 100 Continue\r\n\r\n', []],
  ['HTTP/1.1 307 Moved\r\nLocation: //m2\r\nContent-Length: 0\r\n\r\n', [{ status: 307, location: '//m2', body: '' }]],
  [sized('No such task'), [{ status: 400, body: 'No such task' }]],
  [sized(ACCEPTED + ACCEPTED), [{ status: 400, body: ACCEPTED + ACCEPTED }]],
];

it('reads repeated answers as it reads new ones, however the stream is cut', () => {
  const answers = fc.array(fc.constantFrom(...ANSWERS), { size: 'medium' });
  const property = fc.property(answers, fc.array(fc.integer({ min: 1, max: 400 }), { minLength: 1 }), (sent, sizes) => {
    const bytes = Buffer.from(sent.map(([text]) => text).join(''));
    const reader = new AnswerReader();
    const read = [];
    for (let at = 0, turn = 0; at < bytes.length;)
      read.push(...reader.read(bytes.subarray(at, (at += sizes[turn++ % sizes.length]))));
    expect(read.map(({ status, location, body }) => ({ status, location, body: String(body) }))).toEqual(
      sent.flatMap(([, meaning]) => meaning),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
