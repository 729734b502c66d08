// A body is a job file or JSON, as its route says. Its content type is ignored, since `curl -d` calls everything a
// form. The Origin check keeps real forms out.
import { parseJobFile, type JobFile } from '@paceline/jobspec';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { ParseRequest } from '../../../job-file-worker.js';
import type { ApiContext } from '../context.js';
import { isQuickToParse } from '../job-file-parser.js';
import { Problem } from '../problems.js';

const parsedOnThread = new WeakMap<Uint8Array, JobFile>();

export function addBodyParsing(scope: FastifyInstance, { jobFiles }: ApiContext): void {
  // Fastify would refuse a content type that is not well formed, such as `yaml`.
  scope.addHook('onRequest', ({ raw: { headers } }, _reply, done) => {
    if (headers['content-type'] !== undefined) headers['content-type'] = 'application/octet-stream';
    done();
  });

  const parseJson = scope.getDefaultJsonParser('error', 'error');
  scope.removeAllContentTypeParsers();
  scope.addContentTypeParser<Buffer>('*', { parseAs: 'buffer' }, (request, bytes, done) => {
    // A job file stays as bytes, since the job parser knows its encodings and its lines.
    if (request.routeOptions.config.takesJobFile) done(null, bytes);
    else if (bytes.length === 0) done(null, undefined);
    else {
      void parseJson(request, bytes.toString(), (error, body) => {
        done(error && new Problem('bad-request', 'The body is not valid JSON. Send a JSON object.'), body);
      });
    }
  });

  // In an early hook, so that the caller's token is checked again after the wait for a thread.
  scope.addHook('preValidation', ({ body, params, caller }, _reply, done) => {
    if (!(body instanceof Uint8Array) || isQuickToParse(body)) {
      done();
      return;
    }
    jobFiles.parse({ body, options: optionsFor(params) }, caller?.access ?? 'read').then((file) => {
      parsedOnThread.set(body, file);
      done();
    }, done);
  });
}

/** A job file that is quick to parse is parsed only now, within its request's turn. */
export function bodyOf({ body, params }: FastifyRequest): unknown {
  return body instanceof Uint8Array ? (parsedOnThread.get(body) ?? parseJobFile(body, optionsFor(params))) : body;
}

/** A file that is sent under no name is only being checked. It is read as the CLI would, so `${{ NAME }}` is a fault. */
function optionsFor(params: unknown): ParseRequest['options'] {
  const { name } = params as { name?: string };
  return name === undefined ? { variables: new Map() } : { name };
}
