def test_constructors_inheritance_mixins_and_super(check_edges):
    check_edges(
        {
            "shapes.rb": """
module Logs
  def log; end
end
module Finds
  def lookup; end
end
class Base
  def initialize; end
  def call; end
end
class Square < Base
  include Logs
  extend Finds
  def initialize
    super  # => Base.initialize
  end
  def self.call
    lookup  # => Finds.lookup
    new.call  # => Square.initialize Square.call:22
  end
  def call
    super()  # => Base.call
    log  # => Logs.log
    self.class.call  # => Square.call:18
  end
end"""
        }
    )


def test_constants_are_found_by_nesting_across_files(check_edges):
    index = check_edges(
        {
            "lib/db.rb": "class Db\n  def self.open; end\nend",
            "lib/shop/db.rb": "module Shop\n  class Db\n    class << self\n      def open; end\n    end\n  end\nend",
            "lib/admin/panel.rb": "class Admin::Panel\n  def self.show; end\nend",
            "lib/shop/app.rb": """require 'db'
require 'json'
require_relative 'db'
module Shop
  def self.run
    Db.open  # => Shop.Db.open
    ::Db.open  # => Db.open
    Admin::Panel.show  # => Admin.Panel.show
    File.open('a')
  end
end""",
        }
    )

    assert index.imports("lib/shop/app.rb") == ["lib/db.rb", "lib/shop/db.rb"]


def test_variables_hide_methods_and_carry_their_class_into_blocks(check_edges):
    check_edges(
        {
            "cart.rb": """
class Item < ApplicationRecord
  def size; end
  def price=(value); end
end
class Cart < ApplicationRecord
  has_many :items
  attr_reader :kept
  def total; end
  def fresh
    @kept = Item.new  # => Item
  end
  def run(total)
    total
    self.total  # => Cart.total
    [1].size
    item = Item.find(1)
    3.times { item.size }  # => Item.size
    item.price = 1  # => Item.price=
    items.each { |each| each.size }  # => Item.size
    items.map(&:size)  # => Item.size
    fresh.size  # => Cart.fresh Item.size
    kept.size  # => Item.size
  end
end"""
        }
    )


def test_an_action_has_the_filters_that_apply_to_it(index_of):
    index = index_of(
        {
            "app/application_controller.rb": """
class ApplicationController < ActionController::Base
  before_action :authenticate
  def authenticate; end
end""",
            "app/users_controller.rb": """
class UsersController < ApplicationController
  skip_before_action :authenticate, only: :index
  skip_before_action :verify_authenticity_token, only: [:destroy]
  before_action :load, :authorize, except: %i[index], if: :strict?
  def index; end
  def destroy(id = 1); end
  def named; end
  private :named
  private
  def load; end
end""",
            "app.rb": "get '/ping' do\n  'pong'\nend",
        }
    )

    assert {d.name: (d.entry, *d.guards) for d in index.entry_points} == {
        "index": ("controller action",),
        "destroy": (
            "controller action",
            "before_action :authenticate",
            "skip_before_action :verify_authenticity_token",
            "before_action :load, if: :strict?",
            "before_action :authorize, if: :strict?",
        ),
        "GET /ping": ("route GET /ping",),
    }
    assert index.find("destroy")[0].signature == "def destroy(id = 1)"
    assert [edge.caller.name for edge in index.callers(index.find("load")[0])] == ["UsersController"]


def test_the_filters_of_a_concern_apply_unless_they_are_skipped(index_of):
    index = index_of(
        {
            "app.rb": """
module Authentication
  included do
    before_action :require_authentication
  end
end
class ApplicationController < ActionController::Base
  include Authentication
end
class SessionsController < ApplicationController
  allow_unauthenticated_access only: %i[ create ]
  def create; end
  def destroy; end
end
class PagesController < ApplicationController
  skip_before_action :require_authentication, if: :public?
  def show; end
end"""
        }
    )

    assert {d.name: d.guards for d in index.entry_points} == {
        "create": (),
        "destroy": ("before_action :require_authentication",),
        "show": ("before_action :require_authentication", "skip_before_action :require_authentication, if: :public?"),
    }


def test_scopes_and_methods_added_from_outside_belong_to_the_class(check_edges):
    check_edges(
        {
            "user.rb": """
class User < ApplicationRecord
  scope :named, ->(name) { where(quote(name)) }  # => User.quote
  def self.quote(text); end
  def greet; end
end
module Helpers
  def User.sample
    named('a').first.greet  # => User.named User.greet
  end
end
class Admin < User
  def self.find_by_name(name); end
end
Admin.named('a').find_by_name('b')  # => User.named Admin.find_by_name
User.sample  # => Helpers.User.sample
User.where(id: 1).named('a')  # => User.named"""
        }
    )
