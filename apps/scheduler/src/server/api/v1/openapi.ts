import swagger from '@fastify/swagger';
import type { Route } from '@paceline/api';
import * as shapes from '@paceline/api/shapes';
import type { FastifyInstance } from 'fastify';
import { jsonSchemaTransform, jsonSchemaTransformObject } from 'fastify-type-provider-zod';
import manifest from '../../../../package.json' with { type: 'json' };

/** Makes `api.swagger()` describe every route that is added from now on. */
export async function describeRoutes(api: FastifyInstance): Promise<void> {
  await api.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'Paceline', version: manifest.version, description: 'A scheduler for Apache Mesos.' },
      components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
      security: [{ token: [] }],
    },
    transform: jsonSchemaTransform,
    transformObject(input) {
      const document = jsonSchemaTransformObject(input);
      if (!('components' in document)) return document;
      // Each named schema comes with a twin for requests, and ours are all answers.
      const answers = Object.entries(document.components?.schemas ?? {}).filter(([name]) => !name.endsWith('Input'));
      return {
        ...document,
        components: { ...document.components, schemas: Object.fromEntries(answers) },
      } as typeof document;
    },
  });
}

export function responsesOf({ response, contentType, statuses = [200] }: Route): object {
  const schema = response(shapes);
  const described = contentType ? { description: 'Not JSON.', content: { [contentType]: { schema } } } : schema;
  return {
    ...Object.fromEntries(statuses.map((status) => [status, described])),
    default: {
      description: 'A problem (RFC 9457).',
      content: { 'application/problem+json': { schema: shapes.problem } },
    },
  };
}
