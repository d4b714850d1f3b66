import { testImage } from './images.ts';
import { makeProject, writeFiles } from './project.ts';

const SETTINGS = `import os
SECRET_KEY = open('.env').read()
DEBUG = True
ROOT_URLCONF = 'shop.urls'
INSTALLED_APPS = ['django.contrib.contenttypes', 'django.contrib.auth']
DATABASES = {'default': {'ENGINE': 'django.db.backends.postgresql', 'HOST': os.environ['DATABASE_HOST'],
                         'NAME': 'shop', 'USER': 'shop', 'PASSWORD': 'secret'}}
`;

const URLS = `import sys
from django.contrib.auth.models import Permission
from django.http import HttpResponse
from django.urls import path
urlpatterns = [path('', lambda _: HttpResponse(f'<h1>{Permission.objects.count()} permissions</h1><p>{sys.prefix}</p>'))]
`;

/** A Django project as people keep it: no berth.json, a Compose file, and an ignored .env. */
export async function djangoProject() {
  const folder = makeProject(
    {
      'manage.py':
        "import os, sys\nos.environ['DJANGO_SETTINGS_MODULE'] = 'shop.settings'\nfrom django.core.management import execute_from_command_line\nexecute_from_command_line(sys.argv)\n",
      'shop/settings.py': SETTINGS,
      'shop/urls.py': URLS,
      'requirements.txt': 'Django\npsycopg2\n',
      '.gitignore': '.env*\n__pycache__\n',
      '.devcontainer/devcontainer.json': { image: await testImage('django'), features: {}, privileged: true },
      'compose.yaml': `services:
  app:
    build: .
    environment: [DATABASE_HOST=db]
  db:
    image: ${await testImage('postgres')}
    privileged: true
    ports: ["5433:5432"]
    volumes: ["./seed:/seed"]
    environment: { POSTGRES_USER: shop, POSTGRES_DB: shop, POSTGRES_PASSWORD: "\${DB_PASSWORD}" }
`,
    },
    { name: 'shop' },
  );
  writeFiles(folder, { '.env': 'DB_PASSWORD=secret\n', '.env.production': 'DB_PASSWORD=real\n' });
  return folder;
}

const app = (port) => ({
  server: `require('node:http').createServer((_, reply) => reply.end(require('@acme/words').hour)).listen(process.env.PORT || ${port});\n`,
  manifest: { scripts: { dev: 'node server.js' }, dependencies: { '@acme/words': 'workspace:*' } },
});

/** Two apps that share a package, which has a dependency from the registry. */
export const PNPM_WORKSPACE = {
  'package.json': { private: true, packageManager: 'pnpm@10.18.0' },
  'pnpm-workspace.yaml': 'packages:\n  - apps/*\n  - packages/*\n',
  '.gitignore': 'node_modules\n.next\nvenv\n',
  'apps/web/package.json': { name: 'web', ...app(3000).manifest },
  'apps/web/server.js': app(3000).server,
  'apps/web/next.config.js': '',
  'apps/api/package.json': { name: 'api', ...app(4000).manifest },
  'apps/api/server.js': app(4000).server,
  'packages/words/package.json': { name: '@acme/words', version: '1.0.0', dependencies: { ms: '2.1.3' } },
  'packages/words/index.js': "exports.hour = require('ms')(3600000);\n",
};
