import { defineState, p, succeeded } from 'brinestack/extension';

export const states = [
  defineState({
    name: 'maintenance.announced',
    doc: 'Keeps a notice in place, and leaves one that is there as it is.',
    example: '/srv/shop/notice:\n  maintenance.announced:\n    - text: Back at noon',
    params: { name: p.text, text: p.text.default('Back soon') },
    async plan({ call }, { name, text }) {
      if (await call('file.file_exists', [name])) return succeeded('The notice is there');
      const changes = { notice: text };
      return {
        comment: 'The notice would be put up',
        changes,
        async apply() {
          await call('file.write', [name, text]);
          return succeeded('The notice was put up', changes);
        },
      };
    },
  }),
];
