from allauth.account import views
from django.urls import path

from gwweb.accounts.links import sign_in_by_link

# allauth's pages for signing up and for e-mail are left out: the site has neither.
urlpatterns = [
    path("login/", views.login, name="account_login"),
    path("logout/", views.logout, name="account_logout"),
    path("inactive/", views.account_inactive, name="account_inactive"),
    path("password/change/", views.password_change, name="account_change_password"),
    path("password/set/", views.password_set, name="account_set_password"),
    path("link/<int:pk>/<slug:token>/", sign_in_by_link, name="sign_in_by_link"),
]
