// The OpenAPI document, from the routes' declarations.
import * as z from 'zod/mini';
import { BRINE_VERSION } from '../../system/version.ts';
import type { Route } from './route.ts';

const problemSchema = z.object({
  status: z.int(),
  error: z.object({ code: z.string(), message: z.string(), field: z.optional(z.string()) }),
});

function jsonSchema(schema: z.ZodMiniType, io: 'input' | 'output') {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { io, unrepresentable: 'any' });
  return rest;
}

function operation(
  name: string,
  { path, summary, isOpen, input, headers = {}, body, status = 200, result, mediaType }: Route,
) {
  const json = (schema: object) => ({ 'application/json': { schema } });
  const fields = Object.entries(input?.shape ?? {}).map(([field, schema]) => {
    const isInPath = path.split('/').includes(`:${field}`);
    return {
      name: field,
      in: isInPath ? 'path' : 'query',
      required: isInPath,
      schema: jsonSchema(schema as z.ZodMiniType, 'output'),
    };
  });
  const named = Object.entries(headers).map(([header, description]) => ({
    name: header,
    in: 'header',
    description,
    schema: { type: 'string' },
  }));
  return {
    operationId: name,
    summary,
    ...(isOpen && { security: [] }),
    parameters: [...fields, ...named],
    ...(body && { requestBody: { content: json(jsonSchema(body, 'input')) } }),
    responses: {
      [status]: {
        description: 'Success',
        content: mediaType ? { [mediaType]: { schema: { type: 'string' } } } : json(jsonSchema(result, 'output')),
      },
      default: { description: 'A refusal or a failure', content: json({ $ref: '#/components/schemas/Problem' }) },
    },
  };
}

export function openApiDocument(routes: Readonly<Record<string, Route>>, base: string): object {
  const paths: Record<string, object> = {};
  for (const [name, route] of Object.entries(routes)) {
    const path = route.path.replace(/:(\w+)/g, '{$1}');
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: operation(name, route) };
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Brine', version: BRINE_VERSION },
    servers: [{ url: base }],
    security: [{ token: [] }, { cookie: [] }],
    paths,
    components: {
      schemas: { Problem: jsonSchema(problemSchema, 'output') },
      securitySchemes: {
        token: { type: 'http', scheme: 'bearer' },
        cookie: { type: 'apiKey', in: 'cookie', name: 'session_id' },
      },
    },
  };
}
