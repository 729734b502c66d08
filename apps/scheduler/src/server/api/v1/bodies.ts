// A body is a file or JSON, as its route says. Its content type is ignored, since `curl -d` calls everything a
// form. The Origin check keeps real forms out.
import { isUtf8 } from 'node:buffer';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { ApiContext } from '../context.js';
import { isQuickToParse } from '../job-file-parser.js';
import { parseFile, type ParsedFile, type ParseRequest } from '../parse-file.js';
import { Problem } from '../problems.js';

const parsedOnThread = new WeakMap<Uint8Array, ParsedFile>();

export function addBodyParsing(scope: FastifyInstance, { jobFiles }: ApiContext): void {
  // Fastify would refuse a content type that is not well formed, such as `yaml`.
  scope.addHook('onRequest', ({ raw: { headers } }, _reply, done) => {
    if (headers['content-type'] !== undefined) headers['content-type'] = 'application/octet-stream';
    done();
  });

  const parseJson = scope.getDefaultJsonParser('error', 'error');
  scope.removeAllContentTypeParsers();
  scope.addContentTypeParser<Buffer>('*', { parseAs: 'buffer' }, (request, bytes, done) => {
    // A file stays as bytes, since its parser knows its encodings and its lines.
    if (request.routeOptions.config.takesFileOf) done(null, bytes);
    else if (bytes.length === 0) done(null, undefined);
    else if (!isUtf8(bytes)) done(new Problem('bad-request', 'The body is not UTF-8. Send a JSON object.'));
    else {
      void parseJson(request, bytes.toString(), (error, body) => {
        done(error && new Problem('bad-request', 'The body is not valid JSON. Send a JSON object.'), body);
      });
    }
  });

  // In an early hook, so that the caller's token is checked again after the wait for a thread.
  scope.addHook('preValidation', (request, _reply, done) => {
    const { body, caller } = request;
    if (!(body instanceof Uint8Array) || isQuickToParse(body)) {
      done();
      return;
    }
    jobFiles.parse(parseRequestOf(request, body), caller?.access ?? 'read').then((file) => {
      parsedOnThread.set(body, file);
      done();
    }, done);
  });
}

/** A file that is quick to parse is parsed only now, within its request's turn. */
export function bodyOf(request: FastifyRequest): unknown {
  const { body } = request;
  return body instanceof Uint8Array ? (parsedOnThread.get(body) ?? parseFile(parseRequestOf(request, body))) : body;
}

function parseRequestOf({ params, routeOptions }: FastifyRequest, body: Uint8Array): ParseRequest {
  return { of: routeOptions.config.takesFileOf ?? 'job', body, name: (params as { name?: string }).name };
}
