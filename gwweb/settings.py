"""Django settings. Everything that differs between installations comes from the environment."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import environ
from django.core.exceptions import ImproperlyConfigured

from gwweb.home import home_folder, stored_secret_key

env = environ.Env()
PACKAGE = Path(__file__).resolve().parent

GWWEB_HOME = home_folder()
GWWEB_DATA_ROOTS = [
    Path(root).expanduser().resolve() for root in env.str("GWWEB_DATA_ROOTS", "").split(":") if root
]
GWWEB_MAX_UPLOAD_BYTES = env.int("GWWEB_MAX_UPLOAD_MB", 8192) * 2**20
GWWEB_LEASE_SECONDS = env.float("GWWEB_LEASE_SECONDS", 300)
GWWEB_RETRY_SECONDS = env.float("GWWEB_RETRY_SECONDS", 2)
# The public address, where a proxy stands in front of the site.
GWWEB_URL = env.str("GWWEB_URL", "").rstrip("/")

for _name, _schemes in {
    "GWWEB_URL": ("https://", "http://"),
    "DATABASE_URL": ("postgres://", "postgresql://", "sqlite://"),
    "CELERY_BROKER_URL": ("redis://", "rediss://", "redis+socket://", "amqp://", "amqps://", "filesystem://"),
}.items():
    if (_url := env.str(_name, "")) and not _url.startswith(_schemes):
        raise ImproperlyConfigured(f"{_name} must begin with one of {' '.join(_schemes)}")

SECRET_KEY = env.str("GWWEB_SECRET_KEY", "") or stored_secret_key(GWWEB_HOME)
DEBUG = env.bool("GWWEB_DEBUG", False)
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if GWWEB_URL:
    ALLOWED_HOSTS.append(env.url("GWWEB_URL").hostname)
    CSRF_TRUSTED_ORIGINS = [GWWEB_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = GWWEB_URL.startswith("https://")
# Browsers share cookies between the ports of a host, and so with any other Django site on this one.
SESSION_COOKIE_NAME = "gwweb_session"

INSTALLED_APPS = [
    "gwweb.apps.SiteConfig",
    "gwweb.accounts",
    "searches",
    "vetting",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "django_filters",
    "django_htmx",
    "django_tables2",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "drf_standardized_errors",
    "knox",
    "rest_framework",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
]

ROOT_URLCONF = "gwweb.urls"
WSGI_APPLICATION = "gwweb.wsgi.application"
TIME_ZONE = "UTC"
USE_I18N = False
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A wheel has them inside the package, where APP_DIRS finds them.
        "DIRS": [PACKAGE.parent / "templates"] if (PACKAGE.parent / "manage.py").exists() else [],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
]
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"
DJANGO_TABLES2_TEMPLATE = "components/table.html"

_database: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": GWWEB_HOME / "gwweb.sqlite3"}
if env.str("DATABASE_URL", ""):
    _database = env.db_url("DATABASE_URL")
if _database["ENGINE"].endswith("sqlite3"):
    # A writer that takes its lock at the start of a transaction waits its turn instead of failing.
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 120,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
    }
DATABASES = {"default": {**_database, "CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}}

# Holds the count of failed sign-ins, which the site's processes must share.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.filebased.FileBasedCache",
        "LOCATION": GWWEB_HOME / "cache",
    }
}

MEDIA_ROOT = GWWEB_HOME / "files"
DATA_UPLOAD_MAX_NUMBER_FILES = 1000
DATA_UPLOAD_MAX_MEMORY_SIZE = 32 * 2**20

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
_plotly = find_spec("plotly")  # found without being imported
assert _plotly and _plotly.origin
STATICFILES_DIRS = [("plotly", Path(_plotly.origin).parent / "package_data")]

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"
PASSWORD_RESET_TIMEOUT = 3600  # the life of a sign-in link
ACCOUNT_ADAPTER = "gwweb.accounts.adapter.ClosedSignUp"
ACCOUNT_EMAIL_VERIFICATION = "none"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "knox.auth.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_SCHEMA_CLASS": "drf_standardized_errors.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "drf_standardized_errors.handler.exception_handler",
}
REST_KNOX = {"TOKEN_TTL": None}
SPECTACULAR_SETTINGS = {
    "TITLE": "gwweb",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "POSTPROCESSING_HOOKS": ["drf_standardized_errors.openapi_hooks.postprocess_schema_enums"],
    "ENUM_NAME_OVERRIDES": {
        "CampaignKind": "searches.models.Campaign.Kind",
        "CandidateKind": "searches.models.Candidate.Kind",
        "Detector": ["H1", "L1", "V1", "K1"],
    }
    | {
        name: f"drf_standardized_errors.openapi_serializers.{name}.choices"
        for name in (
            "ValidationErrorEnum",
            "ClientErrorEnum",
            "ServerErrorEnum",
            *(f"ErrorCode{status}Enum" for status in (401, 403, 404, 405, 406, 415, 429, 500)),
        )
    },
}

CELERY_BROKER_URL = env.str("CELERY_BROKER_URL", "") or "filesystem://"
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = {"socket_connect_timeout": 2}
if CELERY_BROKER_URL == "filesystem://":
    _messages = GWWEB_HOME / "broker" / "messages"
    _messages.mkdir(parents=True, exist_ok=True)
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": str(_messages),
        "data_folder_out": str(_messages),
        "control_folder": str(_messages.parent / "control"),
        "polling_interval": 0.05,
    }
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_DEFAULT_QUEUE = "campaigns"
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {message}", "style": "{"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django.request": {"level": "ERROR"},
        "kombu.connection": {"level": "ERROR"},  # it warns that the folder broker has no host name
        "searches": {"level": env.str("GWWEB_LOG_LEVEL", "WARNING")},
    },
}
