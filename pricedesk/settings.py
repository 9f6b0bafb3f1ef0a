"""Every setting that an installation may change comes from the environment: see docs/operations.md."""

import os
from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import django_stubs_ext

from . import environment as kinds
from .environment import BadSetting, env, setting
from .home import home_folder, kept_secret

django_stubs_ext.monkeypatch()

PACKAGE = Path(__file__).resolve().parent
HOME = home_folder()
try:
    HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Taken as it is: django-environ would read a leading "$" as the name of another variable.
    SECRET_KEY = os.environ.get("PRICEDESK_SECRET_KEY") or kept_secret(HOME / "secret_key")
except OSError as error:
    raise BadSetting(f"PRICEDESK_HOME must be a folder that can be written. {HOME}: {error.strerror}.") from None
DEBUG = setting("PRICEDESK_DEBUG", kinds.FLAG, False)
_HOSTS = setting("PRICEDESK_ALLOWED_HOSTS", kinds.NAMES, [])
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *_HOSTS]
CSRF_FAILURE_VIEW = "pricedesk.desk.failures.csrf_failure"
CSRF_TRUSTED_ORIGINS = [f"https://{'*' * host.startswith('.')}{host}" for host in _HOSTS if host != "*"]
# Behind a proxy that ends TLS, and sets X-Forwarded-Proto and X-Forwarded-For itself.
if HTTPS := setting("PRICEDESK_HTTPS", kinds.FLAG, False):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
PROXIES = setting("PRICEDESK_PROXY_ADDRESS", kinds.PROXIES, ["127.0.0.1"] if HTTPS else [])
_HOST = next((host for host in _HOSTS if host[0] not in ".*"), "127.0.0.1")
BASE_URL = setting("PRICEDESK_URL", kinds.WEB_ADDRESS, f"https://{_HOST}" if HTTPS else f"http://{_HOST}:8000").rstrip(
    "/"
)
OUTBOUND_ALLOW = setting("PRICEDESK_OUTBOUND_ALLOW", kinds.PLACES, [])
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "form-action": ["'self'"],
        **{name: ["'none'"] for name in ("base-uri", "frame-ancestors", "object-src")},
    }
}

INSTALLED_APPS = [
    "pricedesk",
    "pricedesk.accounts",
    "pricedesk.desk",
    "batches",
    "rulebooks",
    "evaluation",
    "pricedesk.admin.apps.ScopedAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "csp",
    "django_filters",
    "django_q",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "knox",
    "rest_framework",
]
MIDDLEWARE = [
    "pricedesk.ops.probes.answered_first",
    "django.middleware.security.SecurityMiddleware",
    "csp.middleware.CSPMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "pricedesk.accounts.middleware.SignInRequired",
    "django.contrib.messages.middleware.MessageMiddleware",
    "pricedesk.accounts.middleware.SecondFactorRequired",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "pricedesk.desk.middleware.local_time",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "pricedesk.urls"
WSGI_APPLICATION = "pricedesk.wsgi.application"

_SQLITE: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "pricedesk.sqlite3"}
DATABASES = {"default": setting("DATABASE_URL", kinds.DATABASE, _SQLITE)}
ON_SQLITE = DATABASES["default"]["ENGINE"].endswith("sqlite3")
# A new connection starts with empty caches, which slows its first pages.
DATABASES["default"] |= {"CONN_MAX_AGE": 3600, "CONN_HEALTH_CHECKS": True}
if ON_SQLITE:
    # Readers never wait, and writers queue from the start of a transaction instead of failing in the middle of one.
    DATABASES["default"]["OPTIONS"] = {
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA cache_size=-32000",
        "transaction_mode": "IMMEDIATE",
        "timeout": 120,
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

STORAGES = {
    "default": setting("PRICEDESK_STORAGE", kinds.STORAGE, {"BACKEND": "batches.lib.storage.WholeFileStorage"}),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if STORAGES["default"]["BACKEND"].startswith("storages.") and not find_spec("storages"):
    raise BadSetting('PRICEDESK_STORAGE needs an extra that is not installed: pip install "pricedesk[s3]".')
MEDIA_ROOT = Path(env.str("PRICEDESK_FILES", HOME / "files"))
INBOX = Path(env.str("PRICEDESK_INBOX", HOME / "inbox"))
INBOX_SETTLE_SECONDS = setting("PRICEDESK_INBOX_SETTLE_SECONDS", kinds.SECONDS, 30.0)
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000

CACHES = {
    # Counts requests for all web processes. On SQLite a count in the database would wait for each running check.
    "default": {
        "BACKEND": f"django.core.cache.backends.{'filebased.FileBasedCache' if ON_SQLITE else 'db.DatabaseCache'}",
        "LOCATION": HOME / "request_counts" if ON_SQLITE else "request_counts",
        "OPTIONS": {"MAX_ENTRIES": 10_000},
    },
    # See batches.captures.checkpoints. The folder may be deleted at any time.
    "checkpoints": {
        "BACKEND": "django.core.cache.backends.filebased.FileBasedCache",
        "LOCATION": HOME / "checkpoints",
        "TIMEOUT": 30 * 24 * 3600,
        "OPTIONS": {"MAX_ENTRIES": 6000},
    },
}

STATIC_URL = "/static/"
# Served straight from the installed packages, so that there is no collectstatic step.
WHITENOISE_USE_FINDERS = True

# The wheel carries the templates inside the package; a checkout has them beside it.
TEMPLATE_FOLDER = PACKAGE / "templates" if (PACKAGE / "templates").is_dir() else PACKAGE.parent / "templates"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [TEMPLATE_FOLDER],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["pricedesk.desk.templatetags.desk", "django.contrib.humanize.templatetags.humanize"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "pricedesk.desk.context.shell",
            ],
        },
    }
]
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "home"

AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
# By name and address together: a store's people share an address, and a stranger must not lock anyone out.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_CALLABLE = "pricedesk.accounts.recovery.locked_out"
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = AXES_ENABLE_ADMIN = AXES_VERBOSE = False

SECOND_FACTOR_FOR = setting("PRICEDESK_SECOND_FACTOR", kinds.WHO, "nobody").lower()
OIDC_ISSUER = setting("PRICEDESK_OIDC_ISSUER", kinds.WEB_ADDRESS, "")
OIDC_CLIENT_ID = env.str("PRICEDESK_OIDC_CLIENT_ID", "")
OIDC_CLIENT_SECRET = os.environ.get("PRICEDESK_OIDC_CLIENT_SECRET", "")
OIDC_SCOPES = env.str("PRICEDESK_OIDC_SCOPES", "openid email profile")
OIDC_GROUPS_CLAIM = env.str("PRICEDESK_OIDC_GROUPS_CLAIM", "groups")
OIDC_GROUPS = setting("PRICEDESK_OIDC_GROUPS", kinds.GROUPS, {})
OIDC_TRUST_EMAIL = setting("PRICEDESK_OIDC_TRUST_EMAIL", kinds.FLAG, False)
if OIDC_ISSUER and not OIDC_CLIENT_ID:
    raise BadSetting("PRICEDESK_OIDC_CLIENT_ID must be set beside PRICEDESK_OIDC_ISSUER.")

PASSWORD_RESET_TIMEOUT = 2 * 3600
_MAIL: dict[str, Any] = setting("PRICEDESK_EMAIL_URL", kinds.MAIL_SERVER, {})
vars().update(_MAIL)
SENDS_MAIL = bool(_MAIL)
DEFAULT_FROM_EMAIL = env.str("PRICEDESK_EMAIL_FROM", "pricedesk@localhost")
EMAIL_TIMEOUT = 20

LANGUAGE_CODE = "en-gb"
TIME_ZONE = "UTC"
USE_TZ = True

TASK_SECONDS = setting("PRICEDESK_TASK_SECONDS", kinds.COUNT, 900)
Q_CLUSTER = {
    "name": "pricedesk",
    "orm": "default",
    "workers": 1 if ON_SQLITE else setting("PRICEDESK_WORKERS", kinds.COUNT, os.cpu_count() or 1),
    # A task's lease starts when it is fetched, so fetch as few ahead as possible.
    "queue_limit": 1,
    "bulk": 1,
    "timeout": TASK_SECONDS,
    "retry": 4 * TASK_SECONDS,
    "ack_failures": True,
    "save_limit": -1,
    "scheduler": False,
    "log_level": "WARNING",
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "pricedesk.api.scopes.ScopedTokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "pricedesk.api.paging.ById",
    "DEFAULT_SCHEMA_CLASS": "pricedesk.api.schema.Schema",
    "DEFAULT_THROTTLE_CLASSES": ["rest_framework.throttling.UserRateThrottle"],
    "DEFAULT_THROTTLE_RATES": {"user": setting("PRICEDESK_API_RATE", kinds.RATE, "1200/minute").lower()},
    "EXCEPTION_HANDLER": "pricedesk.api.errors.handle",
    "URL_FORMAT_OVERRIDE": None,
}
KNOX_TOKEN_MODEL = "accounts.ApiToken"
MIGRATION_MODULES = {"knox": None}  # They would make a table for the model that ours replaces.
REST_KNOX = {"TOKEN_TTL": None, "AUTH_HEADER_PREFIX": "Bearer"}
SPECTACULAR_SETTINGS = {
    "TITLE": "pricedesk",
    "DESCRIPTION": "Make a token on your account page, and send it as `Authorization: Bearer TOKEN`. "
    "Prices are strings. A route of `unknown` is never a pass.",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
    "POSTPROCESSING_HOOKS": [],
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": setting("PRICEDESK_LOG_LEVEL", kinds.LOG_LEVEL, "WARNING").upper()},
    "loggers": {
        "django.request": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
        # It would log each name and address that fails to sign in.
        "axes": {"level": "CRITICAL"},
        "authlib": {"level": "WARNING"},
    },
}
